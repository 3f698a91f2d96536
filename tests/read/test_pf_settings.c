/* NAME=EXPR, as docs/language.md describes it. */
#include "support/written.h"

#include <cmocka.h>
#include <math.h>
#include <string.h>

static const char MODEL[] = "const N = 2\nparam m = 3, `a=b` = 1, g = [1, 2]\ninput u = 0, v = 0\ncoord q[N]\n"
                            "attitude R\nstate z\nlet twice(a) = 2*a, sum = q[1] + q[2]\noutput y = z + 1";

static Setting setting_of(Written *model, const char *text)
{
    Setting setting;
    if (read_setting(&model->late, text, &setting, &model->error) != PF_OK)
        fail_msg("%s", model->error.message);
    return setting;
}

static void a_setting_finds_its_variable(void **unused)
{
    (void)unused;
    static const struct {
        const char *text;
        SettingKind kind;
        int index;
    } CASES[] = {{"m=6", SETTING_PARAMETER, 0},
                 {" a=b = twice(m)", SETTING_PARAMETER, 1},
                 {"`a=b`=6", SETTING_PARAMETER, 1},
                 {"g[N]=N*m", SETTING_PARAMETER, 3},
                 {"v=6*cos(t)", SETTING_INPUT, 1}};
    Written model;
    written_open(&model, MODEL);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        Setting setting = setting_of(&model, CASES[i].text);
        assert_int_equal(setting.kind, CASES[i].kind);
        assert_int_equal(setting.index, CASES[i].index);
        assert_close(written_value(&model, setting.value), 6, CASES[i].text);
    }
    assert_int_equal(setting_of(&model, "q[2]′=1").initial.left[0], expr_variable(&model.graph, VAR_SPEED, 1));
    assert_int_equal(setting_of(&model, "R.wz=1").initial.left[0], expr_variable(&model.graph, VAR_SPEED, 4));
    assert_int_equal(setting_of(&model, "z=1").initial.left[0], expr_variable(&model.graph, VAR_STATE, 0));
    Initial turn = setting_of(&model, "R=rotz(1)").initial;
    assert_int_equal(turn.attitude, 2);
    assert_close(written_value(&model, turn.right[1]), -sin(1), "R[1, 2]");
    written_close(&model);
}

static void a_joints_odd_name_may_be_quoted_or_not(void **unused)
{
    (void)unused;
    Written model;
    written_open(&model, "<robot name='r'><link name='a'/><link name='b'/><joint name='arm/1' type='continuous'>"
                         "<parent link='a'/><child link='b'/></joint></robot>");
    assert_int_equal(setting_of(&model, "effort.arm/1=2").kind, SETTING_INPUT);
    assert_int_equal(setting_of(&model, "effort.`arm/1`=2").kind, SETTING_INPUT);
    assert_int_equal(setting_of(&model, "`effort.arm/1`=2").kind, SETTING_INPUT);
    assert_int_equal(setting_of(&model, "arm/1'=pi").initial.left[0], expr_variable(&model.graph, VAR_SPEED, 0));
    assert_close(written_value(&model, model.mechanism.gravity.at[2]), -10, "gravity");
    written_close(&model);
}

static void a_bad_setting_says_why(void **unused)
{
    (void)unused;
    static const char *const CASES[][2] = {
        {"", "expected an expression"},       {"m", "expected '='"},
        {"m=", "expected an expression"},     {"m=1,5", "expected the end"},
        {"twise=1", "did you mean 'twice'?"}, {"N=3", "'N' is a 'const'"},
        {"m=t", "cannot depend on time"},     {"u=v", "cannot depend on the input 'v'"},
        {"g=[1, 2]", "one by one"},           {"q[3]=1", "from q[1] to q[2]"},
        {"sum=1", "'sum' cannot be set"},     {"y=1", "'y' cannot be set"},
        {"t=1", "'t' cannot be set"},         {"q[1]''=1", "cannot be set"},
        {"R=1", "must be a 3 by 3 matrix"}};
    Written model;
    written_open(&model, MODEL);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        Setting setting;
        assert_int_equal(read_setting(&model.late, CASES[i][0], &setting, &model.error), PF_BAD_INPUT);
        if (!strstr(model.error.message, CASES[i][1]))
            fail_msg("%s", model.error.message);
    }
    written_close(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_finds_its_variable),
        cmocka_unit_test(a_joints_odd_name_may_be_quoted_or_not),
        cmocka_unit_test(a_bad_setting_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
