#include "model/storage.h"

enum { ENTRY_BITS = 64, SCHEDULER_ENTRY_BITS = 128, TAG_BITS = 32, BYTE_BITS = 8 };

/* A structure with no limit can hold no more than is in flight. */
static double entries(const Machine *machine, int size)
{
    return machine->sizes[machine->sizes[size] == UNLIMITED ? SIZE_ROB : size];
}

static double unless_ideal(int64_t size)
{
    return size == UNLIMITED ? 0 : (double)size;
}

bool is_scheduler_buffer(const Machine *machine, int resource)
{
    return resource != machine->load_queue_resource && resource != machine->store_queue_resource;
}

static double scheduler_entries(const Machine *machine, const Machine *stock)
{
    double sum = 0;
    for (int r = 0; r < machine->resource_count; r++) {
        const int size = SIZE_BUFFER + r;
        if (is_scheduler_buffer(machine, r) &&
            (machine->sizes[size] != UNLIMITED || stock->sizes[size] != UNLIMITED))
            sum += entries(machine, size);
    }
    return sum > 0 && machine->sizes[SIZE_SCHEDULER] == UNLIMITED
               ? sum
               : entries(machine, SIZE_SCHEDULER);
}

static double registers(const Machine *machine, int file)
{
    const int32_t *sizes = &machine->sizes[SIZE_REGISTER_FILE];
    return sizes[file] < sizes[0] ? sizes[file] : entries(machine, SIZE_REGISTER_FILE);
}

/* A model without register files has one for each bank, with no limit. */
static double register_bits(const Machine *machine)
{
    const int fp = parameter_of(machine, PARAMETER_PRF_FP, 0).index;
    double bits = 0;
    for (int file = 1; file < MAX(machine->file_count, BANKS); file++)
        bits += registers(machine, file) * machine->register_bits[file == fp ? BANK_FP : BANK_INT];
    return bits;
}

static double cache_bits(const Mechanisms *mechanisms)
{
    double bytes = 0;
    for (CacheLevel level = 0; level < CACHE_LEVELS; level++)
        bytes += unless_ideal(mechanisms->caches[level].size);
    return bytes * BYTE_BITS + bytes / (double)mechanisms->line_size * TAG_BITS;
}

double storage_bits(const Machine *machine, const Machine *stock)
{
    if (machine->in_order)
        return 0;
    const Mechanisms *mechanisms = &machine->mechanisms;
    const double stores = entries(machine, SIZE_STORE_QUEUE);
    const double plain_entries = machine->sizes[SIZE_ROB] + entries(machine, SIZE_LOAD_QUEUE) +
                                 stores + machine->sizes[SIZE_UOP_QUEUE] +
                                 unless_ideal(mechanisms->uop_cache_size) +
                                 unless_ideal(mechanisms->btb_size);
    return plain_entries * ENTRY_BITS + stores * machine->register_bits[BANK_FP] +
           scheduler_entries(machine, stock) * SCHEDULER_ENTRY_BITS + register_bits(machine) +
           unless_ideal(mechanisms->predictor_size) * BYTE_BITS + cache_bits(mechanisms);
}

bool can_be_ideal(const Parameter *parameter)
{
    static const ParameterKind kinds[] = {MECHANISM_KIND(uop_cache_size),
                                          MECHANISM_KIND(predictor_size),
                                          MECHANISM_KIND(btb_size),
                                          MECHANISM_KIND(caches[CACHE_L1I].size),
                                          MECHANISM_KIND(caches[CACHE_L1D].size),
                                          MECHANISM_KIND(caches[CACHE_L2].size),
                                          MECHANISM_KIND(caches[CACHE_L3].size)};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (parameter->kind == kinds[i])
            return true;
    return false;
}

bool takes_storage(const Parameter *parameter)
{
    const int size = parameter_size_index(parameter);
    const bool is_width = size == SIZE_DISPATCH_WIDTH || size == SIZE_RETIRE_WIDTH ||
                          size == SIZE_DECODER_THROUGHPUT || size == SIZE_ISSUE_WIDTH;
    return (size >= 0 && !is_width) || can_be_ideal(parameter) ||
           parameter->kind == MECHANISM_KIND(line_size);
}
