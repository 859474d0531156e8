#include "kernel/work/survey.h"

#include "support/hash.h"

enum {
    SETTLING_ITERATIONS = 1,
    WATCHED_ITERATIONS = 3,
    WIDEST_SCALAR = 10,
    LARGEST_STEP = 1 << 30
};

typedef struct {
    Linear number;
    Linear tested; /* of flags: the difference of what was compared */
    bool is_test;
    guint load;        /* 1 + the index of the access whose data it holds unchanged, or 0 */
    int element_bytes; /* by the instruction that made it, or 0 */
} Value;

typedef struct {
    Survey survey;
    LaneReader *read_lanes;
    LaneContext context;
    unsigned input_traits;
    GHashTable *slots;  /* of Value */
    GHashTable *memory; /* of Linear, by the hash of the address */
    int watched;        /* the iterations watched so far, this one included */
    guint next_access;
    guint next_test;
    double flops_by_size[9];
} Run;

static Value *value_in(Run *run, ValueSlot slot)
{
    Value *value = g_hash_table_lookup(run->slots, GUINT_TO_POINTER(slot));
    if (value)
        return value;
    value = g_new0(Value, 1);
    if (slot != SLOT_ZERO)
        value->number = linear_unknown(scramble(slot), run->input_traits);
    g_hash_table_insert(run->slots, GUINT_TO_POINTER(slot), value);
    return value;
}

static Linear plus(Linear value, int64_t constant)
{
    value.constant = (int64_t)((uint64_t)value.constant + (uint64_t)constant);
    return value;
}

static void follow(Course *course, const Linear *value, int watched)
{
    uint64_t family = linear_family(value);
    uint64_t step = (uint64_t)value->constant - (uint64_t)course->constant;
    step = MIN(step, -step);
    if (watched > 1) {
        bool is_even = family == course->family && step < LARGEST_STEP &&
                       (watched == 2 || (int64_t)step == course->step);
        course->motion = !is_even || course->motion == MOTION_OTHER ? MOTION_OTHER
                         : step                                     ? MOTION_EVEN
                                                                    : MOTION_NONE;
        course->step = is_even ? (int64_t)step : 0;
    }
    course->family = family;
    course->constant = value->constant;
}

static void learn_element(DataAccess *access, int bytes)
{
    if (bytes && bytes <= access->bytes &&
        (!access->element_bytes || bytes < access->element_bytes))
        access->element_bytes = bytes;
}

static DataAccess *watch_access(Run *run, const Instruction *instruction, const Effect *effect,
                                const Lanes *lanes, const Linear *address)
{
    GArray *accesses = run->survey.accesses;
    if (run->watched == 1) {
        const MemoryOperand *operand = &instruction->memory_operands[effect->operand];
        DataAccess access = {instruction, operand, effect->kind == EFFECT_STORE,
                             .bytes = lanes->accessed_bytes ? lanes->accessed_bytes : effect->bytes,
                             .element_bytes = lanes->accessed_element};
        access.is_broadcast = lanes->broadcasts;
        run->survey.hides_bytes |= !lanes->accessed_bytes && !operand->bytes;
        g_array_append_val(accesses, access);
    }
    DataAccess *access = &g_array_index(accesses, DataAccess, run->next_access++);
    access->roots = linear_roots(address);
    follow(&access->address, address, run->watched);
    return access;
}

static void run_access(Run *run, const Instruction *instruction, const Effect *effect,
                       const Lanes *lanes)
{
    Linear address = plus(value_in(run, effect->left)->number, effect->constant);
    uint64_t place = linear_hash(&address);
    DataAccess *access =
        run->watched ? watch_access(run, instruction, effect, lanes, &address) : NULL;
    if (effect->kind == EFFECT_STORE) {
        const Value *data = value_in(run, effect->right);
        g_hash_table_insert(run->memory, GSIZE_TO_POINTER(place),
                            g_memdup2(&data->number, sizeof data->number));
        if (access && !lanes->accessed_element)
            learn_element(access, data->element_bytes);
        return;
    }
    const Linear *stored = g_hash_table_lookup(run->memory, GSIZE_TO_POINTER(place));
    *value_in(run, effect->result) =
        (Value){.number = stored ? *stored : linear_unknown(place, run->input_traits),
                .load = access && !lanes->accessed_element ? run->next_access : 0};
}

static void watch_test(Run *run, const Linear *tested)
{
    if (run->watched == 1)
        g_array_set_size(run->survey.tests, run->next_test + 1);
    BranchTest *test = &g_array_index(run->survey.tests, BranchTest, run->next_test++);
    test->value = *tested;
    follow(&test->course, tested, run->watched);
}

static void pass_on_types(Run *run, const Value *source, const Lanes *lanes, bool keeps_type,
                          Value *result)
{
    if (source->load)
        learn_element(&g_array_index(run->survey.accesses, DataAccess, source->load - 1),
                      lanes->source_bytes);
    if (keeps_type && !result->load)
        result->load = source->load;
    if (keeps_type && !result->element_bytes)
        result->element_bytes = source->element_bytes;
}

/* Arithmetic on a load that filled only part of the register has lanes that hold nothing. */
static void look_for_idle_lanes(Run *run, const Value *source, const Lanes *lanes)
{
    const Arithmetic *each = &lanes->per_lane;
    if (!source->load || each->additions + each->multiplications + each->divisions == 0)
        return;
    const DataAccess *access = &g_array_index(run->survey.accesses, DataAccess, source->load - 1);
    run->survey.hides_flops |= !access->is_broadcast && access->address.motion == MOTION_EVEN &&
                               access->bytes < lanes->count * lanes->source_bytes;
}

static void run_computation(Run *run, const Effect *effect, const Lanes *lanes,
                            bool takes_last_source)
{
    const Value *left = value_in(run, effect->left), *right = value_in(run, effect->right);
    Linear second = plus(right->number, effect->constant);
    Value result = {.number = effect->kind == EFFECT_CODE_ADDRESS
                                  ? linear_unknown(linear_hash(&second), 0)
                                  : linear_apply(effect->kind, &left->number, &second),
                    .element_bytes = lanes->result_bytes};
    bool is_alone = effect->right == SLOT_ZERO || effect->right == effect->left;
    if (effect->kind == EFFECT_MIX) {
        result.is_test = true;
        result.tested = !is_alone ? linear_apply(EFFECT_SUBTRACT, &left->number, &right->number)
                        : left->is_test ? left->tested
                                        : left->number;
    }
    if (lanes->broadcasts && right->load && takes_last_source)
        g_array_index(run->survey.accesses, DataAccess, right->load - 1).is_broadcast = true;
    look_for_idle_lanes(run, left, lanes);
    look_for_idle_lanes(run, right, lanes);
    bool is_copy = effect->kind == EFFECT_ADD && effect->right == SLOT_ZERO && !effect->constant;
    pass_on_types(run, left, lanes, is_copy || lanes->is_bitwise, &result);
    pass_on_types(run, right, lanes, lanes->is_bitwise, &result);
    *value_in(run, effect->result) = result;
}

static void count_arithmetic(Run *run, const Instruction *instruction, const Lanes *lanes)
{
    Survey *survey = &run->survey;
    const Arithmetic *each = &lanes->per_lane;
    survey->arithmetic.additions += lanes->count * each->additions;
    survey->arithmetic.subtractions += lanes->count * each->subtractions;
    survey->arithmetic.multiplications += lanes->count * each->multiplications;
    survey->arithmetic.divisions += lanes->count * each->divisions;
    double flops = lanes->count * (each->additions + each->multiplications + each->divisions);
    if (flops > 0) {
        int size = MIN(lanes->result_bytes, 8);
        if ((run->flops_by_size[size] += flops) >= run->flops_by_size[survey->flop_bytes])
            survey->flop_bytes = size;
        survey->most_flop_lanes = MAX(survey->most_flop_lanes, lanes->count);
    }
    survey->has_vectors |= lanes->count > 1;
    survey->hides_flops |= lanes->hides_flops || instruction->is_call;
    survey->hides_bytes |= lanes->hides_bytes || instruction->is_call;
}

static bool forms_address(const Instruction *instruction, int effect)
{
    return instruction->memory_operand_count > 0 && instruction->effects[effect].kind != EFFECT_MIX;
}

static void run_instruction(Run *run, const Instruction *instruction)
{
    Lanes lanes = run->read_lanes(instruction, &run->context);
    if (run->watched == 1)
        count_arithmetic(run, instruction, &lanes);
    const Effect *effect = NULL;
    int last_source =
        lanes.per_lane.additions > 0; /* a multiply-add takes in three, in two steps */
    for (int i = 0; i < instruction->effect_count; i++) {
        effect = &instruction->effects[i];
        if (effect->kind == EFFECT_LOAD || effect->kind == EFFECT_STORE)
            run_access(run, instruction, effect, &lanes);
        else if (effect->kind != EFFECT_PREFETCH)
            run_computation(run, effect, forms_address(instruction, i) ? &(Lanes){0} : &lanes,
                            i == last_source);
    }
    if (effect && run->watched && instruction->operation == OPERATION_BRANCH)
        watch_test(run, &value_in(run, effect->result)->tested);
}

static void run_from(Run *run, const Kernel *code, int first)
{
    run->next_access = run->next_test = 0;
    for (int i = first; i < code->count; i++)
        run_instruction(run, &code->instructions[i]);
}

Survey survey_loop(const Kernel *loop, Approach approach, LaneReader *read_lanes,
                   LaneContext context)
{
    g_autoptr(GHashTable) slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) memory = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Run run = {.survey = {.accesses = g_array_new(false, true, sizeof(DataAccess)),
                          .tests = g_array_new(false, true, sizeof(BranchTest))},
               .read_lanes = read_lanes,
               .context = context,
               .input_traits = approach.is_whole ? 0 : TERM_OBSCURE,
               .slots = slots,
               .memory = memory};
    if (approach.code)
        run_from(&run, approach.code, 0);
    run_from(&run, loop, approach.entry);
    for (int i = 0; i < SETTLING_ITERATIONS; i++)
        run_from(&run, loop, 0);
    while (run.watched++ < WATCHED_ITERATIONS)
        run_from(&run, loop, 0);
    for (guint i = 0; i < run.survey.accesses->len; i++) {
        const DataAccess *access = &g_array_index(run.survey.accesses, DataAccess, i);
        run.survey.has_vectors |=
            access->address.motion != MOTION_NONE &&
            (access->bytes > WIDEST_SCALAR ||
             (access->element_bytes && access->element_bytes < access->bytes));
    }
    return run.survey;
}

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->accesses, g_array_unref);
    g_clear_pointer(&survey->tests, g_array_unref);
}
