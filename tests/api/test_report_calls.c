/* Pictures and reports through the C interface. */
#include "pfaff.h"
#include "support/running.h"

#include <cmocka.h>
#include <string.h>

static const char BALL[] = "param push = 1\ncoord x, y\nattitude R\ngravity [push, 0, -9]\n"
                           "body ball(mass = 1, inertia = 0.1, center = [x, y, 0.5], rotation = R)\n"
                           "constraint rolls: velocity(ball, [x, y, 0]) = 0\n";

static void a_motion_has_a_picture_only_when_curves_were_asked_for(void **state)
{
    (void)state;
    Running running;
    running_open(&running, "%s", BALL);
    pf_answer *answer = NULL;
    const char *text = NULL;
    assert_int_equal(pf_check(running.workspace, NULL, &answer, NULL), PF_OK);
    assert_int_equal(pf_answer_format(answer, PF_FORMAT_SVG, &text, &running.error), PF_BAD_INPUT);
    assert_non_null(strstr(running.error.message, "no picture"));
    pf_answer_free(answer);

    for (int asked = 0; asked <= 1; asked++) {
        running.options.to = 1 + asked;
        running.options.show = asked ? "" : NULL;
        assert_int_equal(pf_simulate(running.workspace, &running.options, &answer, NULL), PF_OK);
        assert_int_equal(pf_answer_format(answer, PF_FORMAT_SVG, &text, NULL), asked ? PF_OK : PF_BAD_INPUT);
        assert_true(asked ? strncmp(text, "<svg", 4) == 0 : !text);
        pf_answer_free(answer);
    }
    running_close(&running);
}

/* x = 5/14 t^2 for a rolling ball under a push of 1. */
static void a_report_without_a_path_is_in_the_answer_and_the_workspace_stays(void **state)
{
    (void)state;
    Running running;
    running_open(&running, "%s", BALL);
    running_go(&running, 1);
    pf_answer *answer = NULL;
    assert_int_equal(pf_report(running.workspace, NULL, NULL, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_report(NULL, NULL, &answer, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_report(running.workspace, NULL, &answer, NULL), PF_OK);
    assert_non_null(strstr(pf_item_string(pf_item_get(pf_answer_root(answer), "html")), "It ran to t = 10 "));
    assert_value(&running, "x", 5.0 / 14, 1e-10);
    pf_answer_free(answer);
    running_close(&running);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_motion_has_a_picture_only_when_curves_were_asked_for),
        cmocka_unit_test(a_report_without_a_path_is_in_the_answer_and_the_workspace_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
