#include "kernel/x86_registers.h"

enum { WORD_BITS = 64 };

/* A base register points this far into its area, so that short displacements of both signs are of use. */
enum { BIAS = 128 };

static int element_bytes(const Registers *registers)
{
    return (registers->code.wide ? KERNEL_LANES : 1) * (int)sizeof(double);
}

static int spill_base(const Registers *registers)
{
    return registers->first_spill * element_bytes(registers) + BIAS;
}

static void aim_bases(Registers *registers)
{
    put_address(&registers->code, RCX, (Operand){RDX, spill_base(registers)});
}

void registers_enter(Registers *registers)
{
    put_entry_mark(&registers->code);
    aim_bases(registers);
}

/* Three pushes after the return address leave the stack aligned to 16 bytes. */
void registers_call_batch(Registers *registers, const Batch *batch)
{
    static const Pointer saved[] = {RDI, RSI, RDX};
    Assembler *code = &registers->code;
    while (registers->free != registers->all)
        registers_evict(registers, __builtin_ctz(registers->all & ~registers->free));
    for (int i = 0; i < 3; i++)
        put_byte(code, X86_PUSH + saved[i]);
    put_pointer(code, RDI, (uintptr_t)batch);
    put_address(code, RSI, (Operand){RDX, 0});
    put_pointer(code, RAX, (uintptr_t)batch_run);
    put_leave_wide(code);
    put_call_rax(code);
    for (int i = 2; i >= 0; i--)
        put_byte(code, X86_POP + saved[i]);
    aim_bases(registers);
}

Operand registers_address(Registers *registers, Area area, int index)
{
    static const Pointer bases[] = {
        [AREA_VARIABLES] = RDI, [AREA_RESULTS] = RSI, [AREA_CELLS] = RDX, [AREA_SPILLS] = RCX};
    return (Operand){bases[area], index * element_bytes(registers) - (area == AREA_SPILLS ? BIAS : 0)};
}

Operand registers_locate(Registers *registers, int value)
{
    const Value *where = &registers->values[value];
    return where->held_in == NO_REGISTER ? registers_address(registers, where->area, where->index)
                                         : in_register(where->held_in);
}

/* The lowest slot that is free: low slots have short addresses, and stay in the cache. */
static int take_spill_slot(Registers *registers)
{
    while (registers->busy_spills[registers->first_open_word] == UINT64_MAX)
        registers->first_open_word++;
    uint64_t *word = &registers->busy_spills[registers->first_open_word];
    int slot = registers->first_open_word * WORD_BITS + __builtin_ctzll(~*word);
    *word |= *word + 1;
    if (slot >= registers->spill_count)
        registers->spill_count = slot + 1;
    return slot;
}

static void free_spill_slot(Registers *registers, int slot)
{
    registers->busy_spills[slot / WORD_BITS] &= ~(UINT64_C(1) << slot % WORD_BITS);
    if (slot / WORD_BITS < registers->first_open_word)
        registers->first_open_word = slot / WORD_BITS;
}

static void vacate(Registers *registers, Value *value)
{
    registers->free |= 1U << value->held_in;
    registers->eviction_rank[value->held_in] = 0;
    value->held_in = NO_REGISTER;
}

void registers_evict(Registers *registers, int number)
{
    Value *value = &registers->values[registers->holder[number]];
    if (value->area == AREA_NONE) {
        value->area = AREA_SPILLS;
        value->index = take_spill_slot(registers);
        put_vector(&registers->code, X86_STORE, number, 0, registers_address(registers, AREA_SPILLS, value->index));
    }
    vacate(registers, value);
}

static int furthest(const Registers *registers, RegisterSet among)
{
    int best = __builtin_ctz(among);
    for (; among; among &= among - 1)
        if (registers->eviction_rank[__builtin_ctz(among)] > registers->eviction_rank[best])
            best = __builtin_ctz(among);
    return best;
}

bool registers_would_evict(const Registers *registers, int number)
{
    return !registers->free && furthest(registers, registers->all) == number;
}

int registers_take(Registers *registers)
{
    if (!(registers->free & ~registers->pinned))
        registers_evict(registers, furthest(registers, registers->all & ~registers->pinned));
    return __builtin_ctz(registers->free & ~registers->pinned);
}

void registers_hold(Registers *registers, int value, int number)
{
    registers->values[value].held_in = (int8_t)number;
    registers->holder[number] = value;
    registers->eviction_rank[number] = registers->values[value].next_use;
    registers->free &= ~(1U << number);
}

int registers_load(Registers *registers, int value)
{
    const Value *where = &registers->values[value];
    if (where->held_in == NO_REGISTER) {
        int number = registers_take(registers);
        put_vector(&registers->code, X86_LOAD, number, 0, registers_locate(registers, value));
        registers_hold(registers, value, number);
    }
    registers->pinned |= 1U << where->held_in;
    return where->held_in;
}

void registers_expect(Registers *registers, int value, int next_use)
{
    Value *where = &registers->values[value];
    where->next_use = next_use;
    if (where->held_in != NO_REGISTER) {
        registers->eviction_rank[where->held_in] = next_use;
        if (!next_use)
            vacate(registers, where);
    }
    if (!next_use && where->area == AREA_SPILLS) {
        free_spill_slot(registers, where->index);
        where->area = AREA_NONE;
    }
}
