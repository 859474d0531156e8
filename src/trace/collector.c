#include "trace/collector.h"

#include <stddef.h>
#include <string.h>

#include "trace/call_stack.h"

enum {
    MOST_PATTERNS = 256, /* of a block; gathers can make any number */
    MESSAGE_WORDS = 2048
};

#define NO_BLOCK UINT32_MAX

/* An access but for its address, as one number that is quick to compare. */
typedef uint32_t Shape;
enum { SHAPE_STORES = 1, SHAPE_BYTES_AT = 1, SHAPE_BYTES = 0xfffe, SHAPE_INSTRUCTION_AT = 16 };

typedef struct Pattern {
    struct Pattern *next;
    uint32_t step, instructions, hidden_accesses, access_count;
    Shape shapes[];
} Pattern;

typedef struct Block {
    Pattern *patterns; /* the latest used is the first */
    uint32_t pattern_count;
    uint32_t index; /* the writer's, or NO_BLOCK until it is recorded */
    uint32_t count;
    uint32_t plain_count;      /* without a `rep` at the end */
    uint32_t element_accesses; /* of that `rep` */
    struct Block **singles;    /* each instruction as a block, made when needed */
    BlockFlow flow;
    uint8_t bytes[]; /* the lengths, and then the code */
} Block;

typedef struct {
    Block *block;
    uint32_t rep_at; /* the index that QEMU gives to the accesses of the block's `rep` */
    uint32_t access_count;
    Shape shapes[MAX_STEP_ACCESSES];
    uint64_t addresses[MAX_STEP_ACCESSES];
} Run;

/* Elements of a `rep` that wait for more. */
typedef struct {
    Block *block;
    uint32_t elements;
    Shape shapes[2];
    uint64_t addresses[2];
} Fold;

struct Collector {
    const Arch *arch;
    Excerpt excerpt;
    Functions *functions;
    RecordingWriter *writer;
    CallStack *stack;  /* only with a function */
    GPtrArray *blocks; /* by id */
    Collected collected;
    bool stopped;
    Fold fold;
    Run run;
    int message_kind;
    size_t message_bytes, message_words, message_filled;
    uint64_t message[MESSAGE_WORDS];
};

static uint32_t shape_bytes(Shape shape)
{
    return (shape & SHAPE_BYTES) >> SHAPE_BYTES_AT;
}

static uint32_t code_bytes(const uint8_t *lengths, uint32_t count)
{
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += lengths[i];
    return bytes;
}

static Block *block_new(Collector *collector, uint64_t address, uint32_t count,
                        const uint8_t *lengths, const uint8_t *code)
{
    uint32_t bytes = code_bytes(lengths, count);
    Block *block = g_malloc(sizeof *block + count + bytes);
    InstructionKind ending =
        collector->arch->classify(code + bytes - lengths[count - 1], lengths[count - 1]);
    uint32_t element_accesses = ending == INSTRUCTION_REPEATS_ONE_ACCESS     ? 1
                                : ending == INSTRUCTION_REPEATS_TWO_ACCESSES ? 2
                                                                             : 0;
    *block = (Block){
        .index = NO_BLOCK,
        .count = count,
        .plain_count = count - (element_accesses > 0),
        .element_accesses = element_accesses,
        .flow = {address, address + bytes, function_at(collector->functions, address), ending},
    };
    memcpy(block->bytes, lengths, count);
    memcpy(block->bytes + count, code, bytes);
    return block;
}

static void block_free(void *data)
{
    Block *block = data;
    if (!block)
        return;
    for (Pattern *next; block->patterns; block->patterns = next) {
        next = block->patterns->next;
        g_free(block->patterns);
    }
    for (uint32_t i = 0; block->singles && i < block->count; i++)
        block_free(block->singles[i]);
    g_free(block->singles);
    g_free(block);
}

static Block *single_instruction(Collector *collector, Block *block, uint32_t index)
{
    if (block->count == 1)
        return block;
    if (!block->singles)
        block->singles = g_new0(Block *, block->count);
    if (!block->singles[index]) {
        uint32_t offset = code_bytes(block->bytes, index);
        block->singles[index] =
            block_new(collector, block->flow.address + offset, 1, block->bytes + index,
                      block->bytes + block->count + offset);
    }
    return block->singles[index];
}

static void record_code(Collector *collector, Block *block)
{
    block->index = recording_writer_block(collector->writer, block->flow.address, block->count,
                                          block->bytes, block->bytes + block->count);
    for (uint64_t address = block->flow.address; address < block->flow.end;) {
        Function *function = function_at(collector->functions, address);
        if (!function)
            return;
        if (!function->recorded)
            recording_writer_symbol(collector->writer, &function->symbol);
        function->recorded = true;
        address = function->symbol.address + function->symbol.bytes;
    }
}

static Pattern *pattern_new(Collector *collector, Block *block, uint32_t instructions,
                            const Shape *shapes, uint32_t count)
{
    if (block->index == NO_BLOCK)
        record_code(collector, block);
    RecordedAccess accesses[MAX_STEP_ACCESSES];
    bool has_access[MAX_BLOCK_INSTRUCTIONS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        accesses[i] = (RecordedAccess){shapes[i] >> SHAPE_INSTRUCTION_AT, shape_bytes(shapes[i]),
                                       shapes[i] & SHAPE_STORES};
        has_access[accesses[i].instruction] = true;
    }
    Pattern *pattern = g_malloc(sizeof *pattern + count * sizeof *shapes);
    *pattern = (Pattern){.instructions = instructions, .access_count = count};
    pattern->step =
        recording_writer_step(collector->writer, block->index, instructions, accesses, count);
    memcpy(pattern->shapes, shapes, count * sizeof *shapes);
    const uint8_t *code = block->bytes + block->count;
    for (uint32_t i = 0; i < block->count; code += block->bytes[i++])
        pattern->hidden_accesses +=
            !has_access[i] &&
            collector->arch->classify(code, block->bytes[i]) == INSTRUCTION_HIDDEN_ACCESS;
    return pattern;
}

static bool pattern_is(const Pattern *pattern, uint32_t instructions, const Shape *shapes,
                       uint32_t count)
{
    if (pattern->access_count != count || pattern->instructions != instructions)
        return false;
    Shape differences = 0;
    for (uint32_t i = 0; i < count; i++)
        differences |= pattern->shapes[i] ^ shapes[i];
    return !differences;
}

/* Refuses a new pattern of a block that has too many, unless the block cannot be divided. */
static inline bool write_step(Collector *collector, Block *block, uint32_t instructions,
                              const Shape *shapes, const uint64_t *addresses, uint32_t count)
{
    Pattern **link = &block->patterns;
    while (*link && !pattern_is(*link, instructions, shapes, count))
        link = &(*link)->next;
    Pattern *pattern = *link;
    if (pattern) {
        *link = pattern->next;
    } else if (block->pattern_count < MOST_PATTERNS || block->count == 1) {
        pattern = pattern_new(collector, block, instructions, shapes, count);
        block->pattern_count++;
    } else {
        return false;
    }
    pattern->next = block->patterns;
    block->patterns = pattern;
    collector->collected.hidden_accesses += pattern->hidden_accesses;
    collector->stopped |= !recording_writer_run(collector->writer, pattern->step, addresses);
    return true;
}

/* Writes the instructions from `first` to before `end` of the run as a step each. */
static void write_singly(Collector *collector, uint32_t first, uint32_t end)
{
    Run *run = &collector->run;
    for (uint32_t i = 0, next = 0; i < end; i++) {
        uint32_t own = next;
        for (; next < run->access_count && run->shapes[next] >> SHAPE_INSTRUCTION_AT == i; next++)
            run->shapes[next] &= SHAPE_BYTES | SHAPE_STORES;
        if (i >= first)
            write_step(collector, single_instruction(collector, run->block, i), 1,
                       run->shapes + own, run->addresses + own, next - own);
    }
}

static void write_fold(Collector *collector)
{
    Fold *fold = &collector->fold;
    if (fold->block)
        write_step(collector, fold->block, fold->elements, fold->shapes, fold->addresses,
                   fold->block->element_accesses);
    fold->block = NULL;
}

/* Adds the element if it goes on from the others, up or down. Its last access, which is the store
 * if it has one, must stay in their line. */
static bool extend_fold(Fold *fold, const Run *run)
{
    if (fold->block != run->block)
        return false;
    uint32_t last = run->access_count - 1;
    if (fold->addresses[last] / MAX_FOLDED_BYTES != run->addresses[last] / MAX_FOLDED_BYTES)
        return false;
    for (uint32_t i = 0; i <= last; i++) {
        uint32_t held = shape_bytes(fold->shapes[i]), added = shape_bytes(run->shapes[i]);
        if (held + added > MAX_FOLDED_BYTES || (run->addresses[i] != fold->addresses[i] + held &&
                                                run->addresses[i] + added != fold->addresses[i]))
            return false;
    }
    for (uint32_t i = 0; i <= last; i++) {
        fold->shapes[i] += run->shapes[i] & SHAPE_BYTES;
        fold->addresses[i] = MIN(fold->addresses[i], run->addresses[i]);
    }
    fold->elements++;
    return true;
}

static void write_run(Collector *collector)
{
    const Run *run = &collector->run;
    Block *block = run->block;
    bool is_element = !block->plain_count && run->access_count == block->element_accesses;
    if (is_element && extend_fold(&collector->fold, run))
        return;
    write_fold(collector);
    if (is_element)
        collector->fold = (Fold){
            block, 1, {run->shapes[0], run->shapes[1]}, {run->addresses[0], run->addresses[1]}};
    else if (!write_step(collector, block, block->count, run->shapes, run->addresses,
                         run->access_count))
        write_singly(collector, 0, block->count);
}

/* The first `count` instructions of the block ran. Writes those that belong to the excerpt. */
static void take_run(Collector *collector, uint32_t count)
{
    const Block *block = collector->run.block;
    Collected *collected = &collector->collected;
    if (collector->stack && !call_stack_follow(collector->stack, &block->flow))
        return;
    uint32_t first = MIN(count, collector->excerpt.skip - collected->skipped);
    uint32_t taken = MIN(count - first, collector->excerpt.limit - collected->recorded);
    collected->skipped += first;
    collected->recorded += taken;
    if (taken == block->count) {
        write_run(collector);
    } else if (taken) {
        write_fold(collector);
        write_singly(collector, first, first + taken);
    }
    if (collected->recorded == collector->excerpt.limit)
        collector->stopped = collected->at_limit = true;
}

static void begin_run(Collector *collector, Block *block)
{
    Run *run = &collector->run;
    if (run->block)
        take_run(collector, run->block->count);
    run->block = block;
    run->rep_at = block ? block->plain_count : 0;
    run->access_count = 0;
}

/* Later QEMUs go through the elements of a `rep` without beginning a block for each. */
static void add_element_access(Collector *collector, Shape shape, uint64_t address)
{
    Run *run = &collector->run;
    Block *block = run->block;
    uint32_t had = block->element_accesses;
    if (run->access_count >= had &&
        run->shapes[run->access_count - had] >> SHAPE_INSTRUCTION_AT == block->plain_count) {
        uint32_t rep_at = run->rep_at;
        begin_run(collector, single_instruction(collector, block, block->plain_count));
        run->rep_at = rep_at;
    }
    run->shapes[run->access_count] =
        run->block->plain_count << SHAPE_INSTRUCTION_AT | (shape & (SHAPE_BYTES | SHAPE_STORES));
    run->addresses[run->access_count++] = address;
}

static inline void add_access(Collector *collector, uint64_t event)
{
    Run *run = &collector->run;
    uint32_t instruction = event >> ACCESS_INSTRUCTION_AT & (MAX_BLOCK_INSTRUCTIONS - 1);
    uint32_t bytes = 1 << (event >> ACCESS_SIZE_AT & 7);
    uint64_t address = event >> ACCESS_ADDRESS_AT;
    Shape shape = instruction << SHAPE_INSTRUCTION_AT | bytes << SHAPE_BYTES_AT |
                  (event & ACCESS_STORES ? SHAPE_STORES : 0);
    uint32_t count = run->access_count;
    if (!run->block || count == MAX_STEP_ACCESSES)
        return;
    if (instruction >= run->block->plain_count) {
        if (run->block->element_accesses && instruction == run->rep_at)
            add_element_access(collector, shape, address);
        return;
    }
    if (count && run->shapes[count - 1] >> SHAPE_INSTRUCTION_AT >= instruction) {
        Shape *before = &run->shapes[count - 1];
        uint64_t *start = &run->addresses[count - 1];
        uint32_t held = shape_bytes(*before);
        if (*before >> SHAPE_INSTRUCTION_AT > instruction)
            return; /* QEMU's own, reported through an earlier instruction's callback */
        if (!((*before ^ shape) & SHAPE_STORES) && held + bytes <= MAX_ACCESS_BYTES &&
            (address == *start + held || address + bytes == *start)) {
            *before += bytes << SHAPE_BYTES_AT;
            *start = MIN(*start, address);
            return;
        }
    }
    run->shapes[count] = shape;
    run->addresses[count] = address;
    run->access_count = count + 1;
}

static bool define_block(Collector *collector, const BlockMessage *message, size_t size)
{
    GPtrArray *blocks = collector->blocks;
    uint32_t count = message->count;
    if (!count || count > MAX_BLOCK_INSTRUCTIONS || message->id > blocks->len ||
        size != sizeof *message + count + code_bytes(message->bytes, count) ||
        message->address > UINT64_MAX - size)
        return false;
    /* An instruction that could not be fetched, or is too long, ends a block and does not run. */
    uint32_t sound = 0;
    while (sound < count && message->bytes[sound] && message->bytes[sound] <= MAX_INSTRUCTION_BYTES)
        sound++;
    if (message->id == blocks->len)
        g_ptr_array_add(blocks, NULL);
    if (blocks->pdata[message->id])
        write_fold(collector);
    block_free(blocks->pdata[message->id]);
    blocks->pdata[message->id] = sound ? block_new(collector, message->address, sound,
                                                   message->bytes, message->bytes + count)
                                       : NULL;
    return true;
}

static bool take_message(Collector *collector)
{
    if (collector->message_kind == EVENT_BLOCK)
        return define_block(collector, (const BlockMessage *)collector->message,
                            collector->message_bytes);
    MappingMessage mapping = {0};
    memcpy(&mapping, collector->message, MIN(collector->message_bytes, sizeof mapping - 1));
    functions_add_mapping(collector->functions, &mapping);
    return true;
}

/* Returns false if the word makes no sense. */
static inline bool take_word(Collector *collector, uint64_t word)
{
    uint64_t value = word >> EVENT_VALUE_AT;
    if (collector->message_filled < collector->message_words) {
        collector->message[collector->message_filled++] = word;
        return collector->message_filled < collector->message_words || take_message(collector);
    }
    if (word & EVENT_ACCESS) {
        add_access(collector, word);
    } else if ((word & EVENT_KIND_MASK) == EVENT_RUN) {
        if (value >= collector->blocks->len)
            return false;
        begin_run(collector, collector->blocks->pdata[value]);
    } else if ((word & EVENT_KIND_MASK) == EVENT_FORK) {
        collector->collected.forks++;
    } else {
        if (!value || value > sizeof collector->message)
            return false;
        begin_run(collector, NULL);
        collector->message_kind = word & EVENT_KIND_MASK;
        collector->message_bytes = value;
        collector->message_words = (value + 7) / 8;
        collector->message_filled = 0;
    }
    return true;
}

bool collector_feed(Collector *collector, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count && !collector->stopped; i++)
        if (!take_word(collector, words[i]))
            collector->stopped = collector->collected.garbled = true;
    return !collector->stopped;
}

Collected collector_finish(Collector *collector, LastBlock last)
{
    const Run *run = &collector->run;
    const Block *block = run->block;
    if (block && !collector->stopped) {
        collector->collected.last_address = block->flow.end - block->bytes[block->count - 1];
        collector->collected.last_kind = block->flow.ending;
        /* Of a block that faulted, only the instructions up to its last access surely ran. */
        uint32_t accessed = run->access_count
                                ? (run->shapes[run->access_count - 1] >> SHAPE_INSTRUCTION_AT) + 1
                                : 0;
        take_run(collector, last == LAST_BLOCK_FAULTED
                                ? accessed
                                : block->count - (last == LAST_INSTRUCTION_ILLEGAL));
    }
    write_fold(collector);
    collector->stopped = true;
    return collector->collected;
}

Collector *collector_new(const Arch *arch, Excerpt excerpt, Functions *functions,
                         RecordingWriter *writer)
{
    Collector *collector = g_new0(Collector, 1);
    collector->arch = arch;
    collector->excerpt = excerpt;
    collector->excerpt.limit = excerpt.limit ? excerpt.limit : UINT64_MAX;
    collector->functions = functions;
    collector->writer = writer;
    collector->stack = excerpt.function ? call_stack_new() : NULL;
    collector->blocks = g_ptr_array_new_with_free_func(block_free);
    g_ptr_array_add(collector->blocks, NULL); /* no block has id 0 */
    return collector;
}

void collector_free(Collector *collector)
{
    call_stack_free(collector->stack);
    g_ptr_array_unref(collector->blocks);
    g_free(collector);
}
