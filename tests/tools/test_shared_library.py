"""What the built files export and load. The public headers say what is expected."""

import os
import re
import subprocess
import unittest
from pathlib import Path

LIBRARY = Path(os.environ["PFAFF_BUILD"]) / "libpfaff.so"


def dynamic_entries(path, tag):
    headers = subprocess.check_output(["objdump", "--private-headers", path], text=True)
    return re.findall(rf"^\s*{tag}\s+(\S+)$", headers, re.MULTILINE)


class SharedLibrary(unittest.TestCase):
    def test_it_exports_exactly_what_the_public_headers_declare(self):
        headers = "".join(path.read_text() for path in Path("include").rglob("*.h"))
        declared = set(re.findall(r"^PF_API[^(;]*\b(\w+)\(", headers, re.MULTILINE))
        symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
        self.assertEqual({line.split()[-1] for line in symbols.splitlines()}, declared)
        self.assertEqual([name for name in declared if not name.startswith("pf_")], [])

    def test_its_name_carries_the_major_version(self):
        self.assertRegex(dynamic_entries(LIBRARY, "SONAME")[0], r"^libpfaff\.so\.\d+$")

    def test_neither_it_nor_the_program_loads_a_blas_or_mpi(self):
        for path in (LIBRARY, os.environ["PFAFF"]):
            needed = dynamic_entries(path, "NEEDED")
            self.assertIn("libc.so.6", needed)
            self.assertEqual([name for name in needed if re.search("blas|lapack|mpi", name)], [])
