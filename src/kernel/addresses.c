/* Every register and every word of memory starts with a random value of 64 bits, so two accesses
 * meet only if the code derives one's address from the other's. The kernel runs until it is steady,
 * and is then watched for a few iterations. What holds in all of these is kept. */
#include "kernel/addresses.h"

#include <string.h>

#include "support/hash.h"

enum {
    GRANULE = 16,
    EQUAL_VALUE = 1 << 24,
    STACK_OFFSET = 1 << 20, /* from that value */
    SHORT_KERNEL = STORE_HORIZON / 4,
    LARGEST_STRIDE = 1 << 30 /* a larger one is the made-up value of a register */
};

typedef struct {
    uint64_t bits;
    bool is_loaded; /* it was computed from something that the kernel found in memory */
} Value;

typedef struct {
    uint64_t address;
    Value value;
    int bytes;
    int instruction;
    int iteration;
} Store;

/* For each byte of an aligned piece of memory: 1 + the index of its youngest store, or 0. */
typedef struct {
    guint stores[GRANULE];
} Granule;

/* A dependence that the first watched iteration had. */
typedef struct {
    MemoryDependence dependence;
    int sightings;
} Candidate;

/* What is known of one effect that accesses memory. */
typedef struct {
    uint64_t address; /* in the latest iteration */
    guint first_candidate;
    guint end_candidate;
} Access;

typedef struct {
    Kernel *kernel;            /* NULL if nothing is to be watched */
    const Machine *in_harness; /* NULL unless all values start equal */
    Value *slots;
    Access *accesses; /* in the order of the effects */
    uint64_t code_address;
    uint64_t code_bytes; /* from one iteration's code to the next one's */
    bool has_load;

    GHashTable *granule_numbers; /* by address / GRANULE: 1 + the index in `granules` */
    GArray *granules;
    GArray *stores;
    GArray *candidates;

    int iteration;
    int watched; /* the iterations watched so far, this one included */
    bool has_moving_store;
} Run;

static bool is_access(const Effect *effect)
{
    return effect->kind == EFFECT_LOAD || effect->kind == EFFECT_STORE ||
           effect->kind == EFFECT_PREFETCH;
}

static uint64_t mix(uint64_t one, uint64_t other)
{
    return scramble(one + scramble(other + 1));
}

static Granule *find_granule(Run *run, uint64_t address, bool creates)
{
    void *key = GSIZE_TO_POINTER(address / GRANULE);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(run->granule_numbers, key));
    if (!number && creates) {
        number = g_array_set_size(run->granules, run->granules->len + 1)->len;
        g_hash_table_insert(run->granule_numbers, key, GUINT_TO_POINTER(number));
    }
    return number ? &g_array_index(run->granules, Granule, number - 1) : NULL;
}

static void run_store(Run *run, Store store)
{
    g_array_append_val(run->stores, store);
    Granule *granule = NULL;
    for (int i = 0; i < store.bytes; i++) {
        uint64_t address = store.address + i;
        if (i == 0 || address % GRANULE == 0)
            granule = find_granule(run, address, true);
        granule->stores[address % GRANULE] = run->stores->len;
    }
}

/* Gives the distinct stores that wrote these bytes last, with NULL for bytes that none wrote. */
static int find_suppliers(Run *run, uint64_t start, int bytes, const Store **suppliers)
{
    int count = 0;
    const Granule *granule = NULL;
    for (int i = 0; i < bytes; i++) {
        uint64_t address = start + i;
        if (i == 0 || address % GRANULE == 0)
            granule = find_granule(run, address, false);
        guint number = granule ? granule->stores[address % GRANULE] : 0;
        const Store *store = number ? &g_array_index(run->stores, Store, number - 1) : NULL;
        int known = count - 1;
        while (known >= 0 && suppliers[known] != store)
            known--;
        if (known < 0)
            suppliers[count++] = store;
    }
    return count;
}

static Value loaded_value(const Run *run, uint64_t address, int bytes, const Store **suppliers,
                          int count)
{
    Value value = {0};
    if (count == 1 && suppliers[0] && suppliers[0]->address == address) {
        value = suppliers[0]->value;
    } else if (count == 1 && !suppliers[0] && run->in_harness) {
        value = (Value){EQUAL_VALUE, true};
    } else {
        for (int i = 0; i < count; i++) {
            const Store *store = suppliers[i];
            value.bits =
                mix(value.bits, store ? store->value.bits + (address - store->address) : address);
            value.is_loaded |= !store || store->value.is_loaded;
        }
    }
    if (bytes < 4) /* a wider value is kept whole, as in arithmetic */
        value.bits &= (UINT64_C(1) << 8 * bytes) - 1;
    return value;
}

static int64_t distance_of(const Kernel *kernel, int load, const MemoryDependence *dependence)
{
    return (int64_t)dependence->iterations * kernel->count + load - dependence->store;
}

static bool is_same_store(const MemoryDependence *one, const MemoryDependence *other)
{
    return one->store == other->store && one->iterations == other->iterations;
}

static void note_dependence(Run *run, Access *access, MemoryDependence dependence)
{
    for (guint i = access->first_candidate; i < access->end_candidate; i++) {
        Candidate *candidate = &g_array_index(run->candidates, Candidate, i);
        if (is_same_store(&candidate->dependence, &dependence)) {
            candidate->dependence.forwards &= dependence.forwards;
            candidate->sightings += candidate->sightings == run->watched - 1;
            return;
        }
    }
    if (run->watched == 1) {
        g_array_append_vals(run->candidates, &(Candidate){dependence, 1}, 1);
        access->end_candidate = run->candidates->len;
    }
}

static void note_suppliers(Run *run, int load, Access *access, const Store **suppliers, int count)
{
    /* The two halves of a pair are one store. */
    bool forwards = true;
    for (int i = 0; i < count; i++)
        forwards = forwards && suppliers[i] &&
                   suppliers[i]->instruction == suppliers[0]->instruction &&
                   suppliers[i]->iteration == suppliers[0]->iteration;
    if (run->watched == 1)
        access->first_candidate = access->end_candidate = run->candidates->len;
    for (int i = 0; i < count; i++) {
        if (!suppliers[i])
            continue;
        MemoryDependence dependence = {suppliers[i]->instruction,
                                       run->iteration - suppliers[i]->iteration, forwards};
        int64_t distance = distance_of(run->kernel, load, &dependence);
        if (distance > 0 && (distance <= STORE_HORIZON || dependence.iterations <= 1))
            note_dependence(run, access, dependence);
    }
}

static void watch_stream(const Run *run, Stream *stream, Value address, uint64_t previous)
{
    int64_t stride = (int64_t)(address.bits - previous);
    if (run->watched == 1) {
        bool is_known = stride > -LARGEST_STRIDE && stride < LARGEST_STRIDE;
        *stream = (Stream){is_known ? STREAM_STRIDED : STREAM_UNKNOWN_STRIDE, stride, address.bits};
    } else if (stride != stream->stride && stream->kind != STREAM_INDIRECT) {
        stream->kind = address.is_loaded ? STREAM_INDIRECT : STREAM_IRREGULAR;
    }
}

static bool is_on_stack(const Machine *machine, const MemoryOperand *operand)
{
    return operand->base == machine->stack_pointer ||
           g_str_equal(machine->registers[operand->base].name, "RBP");
}

static void run_access(Run *run, int index, const Effect *effect, Access *access)
{
    Value address = run->slots[effect->left];
    address.bits += (uint64_t)effect->constant;
    if (run->kernel) {
        MemoryOperand *operand = &run->kernel->instructions[index].memory_operands[effect->operand];
        if (run->in_harness && is_on_stack(run->in_harness, operand))
            address.bits += (uint64_t)STACK_OFFSET * operand->base;
        if (run->watched && effect->constant == 0)
            watch_stream(run, &operand->stream, address, access->address);
    }
    if (effect->kind == EFFECT_STORE && run->has_load) {
        run->has_moving_store |= run->iteration > 0 && address.bits != access->address;
        run_store(run, (Store){address.bits, run->slots[effect->right], effect->bytes, index,
                               run->iteration});
    } else if (effect->kind == EFFECT_LOAD) {
        const Store *suppliers[UINT8_MAX];
        suppliers[0] = NULL;
        int count =
            run->stores->len ? find_suppliers(run, address.bits, effect->bytes, suppliers) : 1;
        run->slots[effect->result] =
            loaded_value(run, address.bits, effect->bytes, suppliers, count);
        if (run->watched)
            note_suppliers(run, index, access, suppliers, count);
    }
    access->address = address.bits;
}

static uint64_t compute(const Run *run, EffectKind kind, uint64_t left, uint64_t right)
{
    switch (kind) {
    case EFFECT_ADD:
        return left + right;
    case EFFECT_SUBTRACT:
        return left - right;
    case EFFECT_MULTIPLY:
        return left * right;
    case EFFECT_AND:
        return left & right;
    case EFFECT_XOR:
        return left ^ right;
    case EFFECT_SHIFT_LEFT:
        return left << right % 64;
    case EFFECT_SHIFT_RIGHT:
        return left >> right % 64;
    case EFFECT_CODE_ADDRESS:
        return run->code_address + right;
    default:
        return mix(left, right);
    }
}

static void run_computation(Run *run, const Effect *effect)
{
    Value left = run->slots[effect->left];
    Value right = run->slots[effect->right];
    run->slots[effect->result] =
        (Value){compute(run, effect->kind, left.bits, right.bits + (uint64_t)effect->constant),
                left.is_loaded || right.is_loaded};
}

static void run_iteration(Run *run)
{
    Access *access = run->accesses;
    for (int i = 0; i < run->kernel->count; i++) {
        const Instruction *instruction = &run->kernel->instructions[i];
        for (int j = 0; j < instruction->effect_count; j++) {
            const Effect *effect = &instruction->effects[j];
            if (is_access(effect))
                run_access(run, i, effect, access++);
            else
                run_computation(run, effect);
        }
    }
    run->iteration++;
    run->code_address += run->code_bytes;
}

/* Keeps the youngest store first, and each store once. */
static void add_dependence(const Kernel *kernel, int index, MemoryDependence dependence)
{
    Instruction *load = &kernel->instructions[index];
    for (int i = 0; i < load->dependence_count; i++) {
        if (is_same_store(&load->dependences[i], &dependence)) {
            load->dependences[i].forwards &= dependence.forwards;
            return;
        }
    }
    load->dependences = g_renew(MemoryDependence, load->dependences, load->dependence_count + 1);
    int place = load->dependence_count++;
    for (; place > 0 && distance_of(kernel, index, &load->dependences[place - 1]) >
                            distance_of(kernel, index, &dependence);
         place--)
        load->dependences[place] = load->dependences[place - 1];
    load->dependences[place] = dependence;
}

static void keep_what_is_steady(const Run *run)
{
    const Access *access = run->accesses;
    for (int i = 0; i < run->kernel->count; i++) {
        Instruction *instruction = &run->kernel->instructions[i];
        g_clear_pointer(&instruction->dependences, g_free);
        instruction->dependence_count = 0;
        for (int j = 0; j < instruction->memory_operand_count; j++)
            if (instruction->memory_operands[j].stream.kind != STREAM_STRIDED)
                instruction->memory_operands[j].stream.stride = 0;
        for (int j = 0; j < instruction->effect_count; j++) {
            if (!is_access(&instruction->effects[j]))
                continue;
            for (guint k = access->first_candidate; k < access->end_candidate; k++) {
                const Candidate *candidate = &g_array_index(run->candidates, Candidate, k);
                if (candidate->sightings == run->watched)
                    add_dependence(run->kernel, i, candidate->dependence);
            }
            access++;
        }
    }
}

static int last_slot_of(const Kernel *kernel)
{
    int last = SLOT_ZERO;
    for (int i = 0; i < kernel->count; i++) {
        for (int j = 0; j < kernel->instructions[i].effect_count; j++) {
            const Effect *effect = &kernel->instructions[i].effects[j];
            last = MAX(MAX(last, effect->result), MAX(effect->left, effect->right));
        }
    }
    return last;
}

static void make_up_values(Run *run, int last_slot)
{
    run->slots = g_new0(Value, last_slot + 1);
    for (int slot = SLOT_ZERO + 1; slot <= last_slot; slot++)
        run->slots[slot].bits = run->in_harness ? EQUAL_VALUE : scramble(slot);
    run->granule_numbers = g_hash_table_new(NULL, NULL);
    run->granules = g_array_new(false, true, sizeof(Granule));
    run->stores = g_array_new(false, false, sizeof(Store));
    run->candidates = g_array_new(false, false, sizeof(Candidate));
}

/* Returns false, with nothing to free, if the kernel does not access memory. */
static bool start_run(Run *run, Kernel *kernel, const Machine *in_harness)
{
    *run = (Run){.kernel = kernel, .in_harness = in_harness, .code_address = mix(0, 0)};
    int access_count = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        run->code_bytes += kernel->is_loop ? 0 : instruction->encoding.bytes;
        for (int j = 0; j < instruction->effect_count; j++) {
            access_count += is_access(&instruction->effects[j]);
            run->has_load |= instruction->effects[j].kind == EFFECT_LOAD;
        }
    }
    if (access_count == 0)
        return false;
    run->accesses = g_new0(Access, access_count);
    make_up_values(run, last_slot_of(kernel));
    return true;
}

static void end_run(Run *run)
{
    g_free(run->slots);
    g_free(run->accesses);
    g_hash_table_unref(run->granule_numbers);
    g_array_unref(run->granules);
    g_array_unref(run->stores);
    g_array_unref(run->candidates);
}

static void analyze(Kernel *kernel, const Machine *in_harness)
{
    Run run;
    if (!start_run(&run, kernel, in_harness))
        return;
    int settling = kernel->count <= SHORT_KERNEL ? 4 : 2;
    int to_watch = kernel->count <= SHORT_KERNEL ? 8 : 3;
    /* A store that stays in its place hides its older instances, so those need not be run. */
    while (run.iteration <
           settling + (run.has_moving_store ? STORE_HORIZON / kernel->count + 1 : 0))
        run_iteration(&run);
    while (run.watched < to_watch) {
        run.watched++;
        run_iteration(&run);
    }
    keep_what_is_steady(&run);
    end_run(&run);
}

void analyze_addresses(Kernel *kernel)
{
    analyze(kernel, NULL);
}

void analyze_addresses_as_bhive(Kernel *kernel, const Machine *machine)
{
    analyze(kernel, machine);
}

/* A compiler that is short of integer registers parks pointers in vector registers. */
static bool moves_between_files(const Instruction *instruction)
{
    static const char *const OPCODES[] = {"MOV64toPQI", "MOVPQIto64", "MOVDI2PDI", "MOVPDI2DI",
                                          "FMOVXDr",    "FMOVDXr",    "FMOVWSr",   "FMOVSWr"};
    for (size_t i = 0; i < G_N_ELEMENTS(OPCODES); i++)
        if (strstr(instruction->opcode, OPCODES[i]))
            return true;
    return false;
}

/* `addresses`, by memory operand, may be NULL. */
static void run_unwatched(Run *run, const Instruction *instruction, uint64_t *addresses)
{
    for (int j = 0; j < instruction->effect_count; j++) {
        const Effect *effect = &instruction->effects[j];
        if (is_access(effect)) {
            Access access = {0};
            run_access(run, 0, effect, &access);
            if (addresses && effect->constant == 0)
                addresses[effect->operand] = access.address;
        } else if (effect->kind == EFFECT_MIX && moves_between_files(instruction)) {
            run->slots[effect->result] = run->slots[effect->left];
        } else {
            run_computation(run, effect);
        }
    }
}

void find_first_addresses(const Kernel *const *before, int count, const Kernel *loop, int entry,
                          uint64_t *addresses)
{
    Run run = {.code_address = mix(0, 0), .has_load = true};
    int last_slot = last_slot_of(loop);
    for (int k = 0; k < count; k++)
        last_slot = MAX(last_slot, last_slot_of(before[k]));
    make_up_values(&run, last_slot);
    for (int k = 0; k < count; k++)
        for (int i = 0; i < before[k]->count; i++)
            run_unwatched(&run, &before[k]->instructions[i], NULL);
    for (int i = entry; i < loop->count; i++)
        run_unwatched(&run, &loop->instructions[i], NULL);
    for (int i = 0; i < loop->count; i++) {
        run_unwatched(&run, &loop->instructions[i], addresses);
        addresses += loop->instructions[i].memory_operand_count;
    }
    end_run(&run);
}
