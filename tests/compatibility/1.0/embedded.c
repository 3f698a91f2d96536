/* A program written against the C that release 1.0 exports from cart.pf. It is never changed. */
#include "cart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(condition) (failures += (condition) ? 0 : printf("line %d no longer holds\n", __LINE__))

static void note_event(void *context, double time, const char *event)
{
    *(double *)context = event ? time : 0;
}

int main(void)
{
    static cart_instance cart, copy;
    static const double still[CART_SPEED_COUNT];
    double x = 0, reactions[CART_SPEED_COUNT] = {0}, stopped_at = 0;
    int failures = 0;
    cart_listener listener = note_event;
    cart_status status = cart_init(&cart);
    EXPECT(status == CART_OK && cart_set(&cart, CART_VAR_k, 18) == CART_OK && cart_start(&cart, 0) == CART_OK);
    EXPECT(cart_set_array(&cart, CART_SPEEDS, CART_SPEED_COUNT, still) == CART_OK);
    EXPECT(cart_step(&cart, 0.001) == CART_OK && cart_advance(&cart, 1, 1e-10) == CART_OK);
    copy = cart;
    EXPECT(cart_get(&copy, CART_VAR_x_ddot, &x) == CART_OK && fabs(x + 9 * cos(3)) <= 1e-7);
    EXPECT(cart_get_array(&cart, CART_REACTIONS, CART_SPEED_COUNT, reactions) == CART_OK && reactions[1] == 20);
    EXPECT(cart_listen(&cart, listener, &stopped_at) == CART_OK && cart_advance(&cart, 200, 1e-6) == CART_OK);
    EXPECT(cart_stopped(&cart) && fabs(stopped_at - 100) <= 1e-7);
    EXPECT(cart_find("x'") == CART_VAR_x_dot && strcmp(cart_name(CART_VAR_t), "t") == 0);
    EXPECT(cart_set(&cart, CART_ACCELERATIONS, 0) == CART_BAD_ARGUMENT);
    EXPECT(cart_set(&cart, CART_VAR_m, -1) == CART_OK && cart_get(&cart, CART_VAR_x_ddot, &x) == CART_NEGATIVE_MASS);
    EXPECT(cart_blamed(&cart, 0) != NULL);

    const cart_status others[] = {CART_NO_START,      CART_NOT_FINITE,     CART_OUT_OF_TABLE, CART_NOT_UNIQUE,
                                  CART_CONTRADICTION, CART_RANK_IN_DOUBT,  CART_UNREACHABLE,  CART_NO_PROJECTION,
                                  CART_CHATTER,       CART_STEP_TOO_SMALL, CART_BAD_EVENT};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        EXPECT(strlen(cart_status_text(others[i])) > 0);
    return failures != 0;
}
