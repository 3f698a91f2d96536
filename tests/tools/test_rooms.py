"""The check on includes. Expected verdicts follow from the order of the rooms."""

import sys
import unittest

sys.path.insert(0, "tools")
import rooms

HEADERS = {"include/pfaff.h": "", "src/base/error.h": "", "src/expr/graph.h": "", "tests/support/near.h": ""}


def violations(path, text):
    return list(rooms.violations({**HEADERS, path: text}))


class Rooms(unittest.TestCase):
    def test_a_room_sees_itself_those_above_and_the_system(self):
        text = '#include "graph.h"\n#include "base/error.h"\n#include "pfaff.h"\n#include <math.h>\n'
        self.assertEqual(violations("src/expr/walk.c", text), [])

    def test_a_room_below_is_refused_however_it_is_spelt(self):
        for line in ('#include "expr/graph.h"', "#  include <expr/graph.h>", '#include "../expr/graph.h"'):
            self.assertEqual(
                violations("src/base/text.c", "\n" + line),
                ["src/base/text.c:2: error: src/base may not include src/expr/graph.h"],
            )

    def test_clients_see_only_the_public_headers(self):
        for client in ("cli/main.c", "python/module.c", "examples/c/step.c"):
            self.assertEqual(violations(client, "#include <pfaff.h>"), [])
            self.assertEqual(len(violations(client, '#include "base/error.h"')), 1)

    def test_the_library_may_not_include_from_the_tests(self):
        self.assertEqual(len(violations("src/api/model.c", '#include "../../tests/support/near.h"')), 1)

    def test_a_folder_that_is_no_room_is_refused(self):
        self.assertEqual(len(violations("src/misc/odds.c", "")), 1)
