#include "recordings.h"

#include <cmath>

#include <glib/gstdio.h>

#include "kernel/load.h"
#include "llvm/internal.h"

extern "C" {
#include "config/study.h"
#include "kernel/recorded.h"
#include "trace/writer.h"
}

namespace
{

constexpr uint64_t CODE_ADDRESS = 0x400000;
constexpr uint64_t DATA_ADDRESS = 0x7f0000100000;

bool is_branch(Operation operation)
{
    return operation >= OPERATION_CALL && operation <= OPERATION_BRANCH;
}

OwnedKernel lower_bytes(Target *target, const std::vector<uint8_t> &bytes)
{
    g_autoptr(GByteArray) code =
        g_byte_array_append(g_byte_array_new(), bytes.data(), bytes.size());
    return OwnedKernel(lower_machine_code(target, "pool", 0, code, nullptr));
}

// One that the model lacks is kept, and gets a stand-in.
Piece piece_of(Target *target, const std::string &bytes)
{
    Piece piece{{bytes.begin(), bytes.end()}};
    OwnedKernel kernel = lower_bytes(target, piece.bytes);
    if (!kernel)
        return piece;
    const Instruction &instruction = kernel->instructions[kernel->count - 1];
    bool is_string = strstr(instruction.text, "rep");
    piece.operation = instruction.operation;
    piece.loads = instruction.may_load || is_string || instruction.operation == OPERATION_POP;
    piece.stores = instruction.may_store || is_string || instruction.operation == OPERATION_PUSH;
    piece.is_alike_in_loops = kernel->count == 1 &&
                              !g_str_has_prefix(instruction.mnemonic, "vset") &&
                              !instruction.is_call && !is_string && !instruction.load_barrier &&
                              !instruction.store_barrier && piece.loads == instruction.may_load &&
                              piece.stores == instruction.may_store;
    return piece;
}

std::vector<Piece> pieces_of(Target *target, const char *suffix)
{
    g_autoptr(GError) error = nullptr;
    Random random(1);
    std::string text = read_pool(*target, suffix, random);
    ParseOptions options{};
    OwnedListing listing(listing_parse(target, "pool", text.data(), text.size(), &options, &error));
    require_success(error);
    std::map<std::string, Piece> known;
    std::vector<Piece> pieces;
    for (int i = 0; i < listing_count(listing.get()); i++) {
        const Statement &statement = listing_statements(listing.get())[i];
        if (statement.kind != STATEMENT_INSTRUCTION)
            continue;
        std::string bytes = bridge::encode(*listing, listing->insts[i]);
        if (bytes.empty() || bytes.size() > MAX_INSTRUCTION_BYTES)
            continue;
        if (!known.count(bytes))
            known[bytes] = piece_of(target, bytes);
        pieces.push_back(known[bytes]);
        pieces.back().is_indirect =
            statement.flow == FLOW_INDIRECT_JUMP || (statement.is_call && !statement.target);
    }
    return pieces;
}

// Where one access falls each time: on a walk through its range, or anywhere in it.
struct Pattern {
    uint64_t base;
    int range;
    int stride;
    bool is_random;
    int offset = 0;

    uint64_t next(Random &random)
    {
        offset =
            is_random ? random.between(0, range - 1) : (offset + stride % range + range) % range;
        return base + offset;
    }
};

struct Block {
    std::vector<Piece> pieces;
    uint32_t step = 0;
    std::vector<Pattern> patterns{};
    int target = 0;
    int period = 0; // in which a conditional branch falls through once; 0 if it goes at random
    int runs = 0;
};

class Script
{
  public:
    Script(Target *target, const std::string &path, Random &random)
        : random(random), hot_percent(random.pick<int>({10, 50, 90}))
    {
        g_autoptr(GError) error = nullptr;
        writer.reset(
            recording_writer_new(path.c_str(), target_machine(target)->arch, "random", &error));
        require_success(error);
    }

    void add(const std::vector<Piece> &pieces)
    {
        Block block{pieces};
        std::vector<uint8_t> lengths, code;
        std::vector<RecordedAccess> accesses;
        for (const Piece &piece : pieces) {
            add_accesses(piece, uint16_t(lengths.size()), accesses, block.patterns);
            lengths.push_back(piece.bytes.size());
            llvm::append_range(code, piece.bytes);
        }
        uint32_t index = recording_writer_block(writer.get(), address, lengths.size(),
                                                lengths.data(), code.data());
        block.step = recording_writer_step(writer.get(), index, lengths.size(), accesses.data(),
                                           accesses.size());
        block.period = random.pick<int>({0, 0, 1, 2, 3, 9, 40});
        blocks.push_back(block);
        Operation last = pieces.back().operation;
        bool leaves_gap = (last == OPERATION_JUMP || last == OPERATION_RETURN) && random.chance(50);
        address += code.size() + (leaves_gap ? 2 * random.between(1, 300) : 0);
    }

    void run(Block &block)
    {
        std::vector<uint64_t> addresses;
        addresses.reserve(block.patterns.size());
        for (Pattern &pattern : block.patterns)
            addresses.push_back(pattern.next(random));
        recording_writer_run(writer.get(), block.step, addresses.data());
        block.runs++;
        if (random.chance(1))
            recording_writer_end_chunk(writer.get());
    }

    // Now and then control goes astray, as it does with a signal, so that no loop holds it for
    // ever.
    void wander(int instructions)
    {
        const int last = int(blocks.size()) - 1;
        for (int b = 0; b <= last; b++)
            blocks[b].target =
                random.chance(50) ? random.between(std::max(b - 2, 0), b) : random.between(0, last);
        for (int b = 0; instructions > 0;) {
            run(blocks[b]);
            instructions -= int(blocks[b].pieces.size());
            b = random.chance(2) ? random.between(0, last) : successor(b) % (last + 1);
        }
    }

    void finish()
    {
        g_autoptr(GError) error = nullptr;
        recording_writer_finish(writer.get(), &error);
        require_success(error);
    }

    std::vector<Block> blocks;

  private:
    // Accesses to the few hot bytes overlap each other in every way.
    Pattern random_pattern()
    {
        if (random.chance(hot_percent))
            return {DATA_ADDRESS + 40 + uint64_t(4 * random.between(0, 10)),
                    random.pick<int>({1, 1, 16, 64}), 8, random.chance(10)};
        return {DATA_ADDRESS +
                    uint64_t(random.pick<int>({0, 8192, 1 << 20}) * random.between(0, 40)),
                random.pick<int>({512, 4096, 1 << 16}),
                random.pick<int>({4, 8, 20, 64, 64, -8, -64, 128, 200, 1024}), random.chance(25)};
    }

    void add_accesses(const Piece &piece, uint16_t index, std::vector<RecordedAccess> &accesses,
                      std::vector<Pattern> &patterns)
    {
        for (bool stores : {false, true}) {
            int count = (stores ? piece.stores : piece.loads) * random.pick<int>({1, 1, 1, 1, 2});
            for (int n = 0; n < count; n++) {
                auto bytes = uint16_t(random.pick<int>({1, 2, 4, 4, 8, 8, 8, 8, 16, 32, 160}));
                accesses.push_back({index, bytes, stores});
                bool updates = stores && piece.loads && random.chance(80);
                patterns.push_back(updates ? patterns.back() : random_pattern());
            }
        }
    }

    int successor(int b)
    {
        const Block &block = blocks[b];
        const Piece &last = block.pieces.back();
        int turn = block.period ? block.runs % block.period : random.between(0, 1);
        if (last.operation == OPERATION_BRANCH)
            return turn ? block.target : b + 1;
        if (last.operation == OPERATION_CALL)
            callers.push_back(b);
        if (last.operation == OPERATION_RETURN && !callers.empty())
            return callers.pop_back_val() + 1;
        return is_branch(last.operation) ? block.target + (last.is_indirect ? turn : 0) : b + 1;
    }

    Random &random;
    int hot_percent;
    std::unique_ptr<RecordingWriter, Releaser<RecordingWriter, recording_writer_free>> writer;
    uint64_t address = CODE_ADDRESS;
    llvm::SmallVector<int> callers;
};

class CacheSettings
{
  public:
    CacheSettings(Case &test, Random &random) : test(test), random(random) {}

    void draw(int percent)
    {
        share = percent;
        for (std::string level : {"l1i", "l1d", "l2", "l3"}) {
            double scale = level == "l3" ? 16 : level == "l2" ? 4 : 1;
            set(level + ".size",
                {0, INFINITY, 64 * scale, 256 * scale, 700 * scale, 1024 * scale, 4096 * scale});
            set(level + ".ways", {1, 2, 3, 4, 8, 16});
            set(level + ".mshrs", {1, 2, 3, 8, 20, INFINITY});
        }
        set("l1i.latency", {0, 2, 4, 9});
        set("l1d.latency", {1, 3, 4, 5, 8});
        set("l2.latency", {0, 3, 7, 12});
        set("l3.latency", {2, 15, 26});
        set("memory.latency", {0, 9, 20, 20, 35, 35, 60, 60, 60, 600});
        for (std::string level : {"l2", "l3", "memory"})
            set(level + ".bandwidth", {3, 16, 24, 64, 200, INFINITY, INFINITY});
        set("line_size", {16, 24, 32, 64, 64, 100, 128});
        set("prefetch_distance", {0, 1, 2, 5, 16});
        set("predictor_size", {0, 64, 1000, 8192, INFINITY});
        set("btb_size", {1, 4, 20, 512, INFINITY});
        set("mispredict_penalty", {0, 1, 2, 3, 8, 15});
        set("uop_cache_size", {0, 8, 40, 128, 1536, INFINITY});
        share = 60;
        set("memory_dependences", {1});
        share = 100;
        set("footprint", {100, 2000, 10000, 1 << 20});
    }

  private:
    void set(const std::string &name, const std::vector<double> &values)
    {
        g_autoptr(GError) error = nullptr;
        Setting setting{{}, random.pick(values)};
        parameter_find(target_machine(test.code.target), name.c_str(), &setting.parameter, &error);
        require_success(error);
        if (random.chance(share))
            test.settings.push_back(setting);
    }

    Case &test;
    Random &random;
    int share = 0; // the percentage of parameters that are set
};

std::vector<Setting> hardware_settings(const Machine &machine)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    read_machine("hardware", nullptr, &machine, settings, warnings, &error);
    require_success(error);
    const Setting *first = &g_array_index(settings, Setting, 0);
    return {first, first + settings->len};
}

} // namespace

RecordingPool::RecordingPool(Target *target) : target(target)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *folder = g_dir_make_tmp("mca-sweep-XXXXXX", &error);
    require_success(error);
    path = std::string(folder) + "/random.trace";
    for (std::string suffix : {".txt", "-mechanisms.txt", "-calls.txt"})
        for (const Piece &piece : pieces_of(target, suffix.c_str()))
            (is_branch(piece.operation) ? branches[piece.operation]
             : suffix == ".txt"         ? straight
                                        : for_mechanisms)
                .push_back(piece);
}

RecordingPool::~RecordingPool()
{
    g_remove(path.c_str());
    g_rmdir(path.substr(0, path.rfind('/')).c_str());
}

Case RecordingPool::random_program(Random &random, int instructions) const
{
    Script script(target, path, random);
    const int percent = random.pick<int>({30, 80, 100, 100});
    const int longest = random.pick<int>({2, 6, 12, 40});
    for (int count = random.between(1, random.pick<int>({3, 12, 60})); count > 0; count--) {
        std::vector<Piece> pieces(random.between(1, longest));
        for (Piece &piece : pieces)
            piece = random.pick(random.chance(percent) ? for_mechanisms : straight);
        if (random.chance(85))
            pieces.back() = random.pick(branches.at(
                random.chance(55) ? OPERATION_BRANCH
                                  : Operation(random.between(OPERATION_CALL, OPERATION_JUMP))));
        script.add(pieces);
    }
    script.wander(instructions);
    script.finish();
    return recorded_case(target, path);
}

std::pair<Case, Case> RecordingPool::random_loop(Random &random) const
{
    std::vector<Piece> pieces;
    for (size_t count = random.between(1, 20); pieces.size() < count;)
        if (Piece piece = random.pick(random.chance(40) ? for_mechanisms : straight);
            piece.is_alike_in_loops)
            pieces.push_back(piece);
    if (Piece branch = random.pick(branches.at(OPERATION_BRANCH)); branch.is_alike_in_loops)
        pieces.push_back(branch);
    std::vector<uint8_t> bytes;
    for (const Piece &piece : pieces)
        llvm::append_range(bytes, piece.bytes);

    Case loop{};
    loop.code.target = target;
    loop.kernel = lower_bytes(target, bytes);
    loop.iterations = random.between(1, 200);
    if (random.chance(70))
        loop.settings = random_settings(*target_machine(target), *loop.kernel, false, random);
    Script script(target, path, random);
    script.add(pieces);
    for (int trip = 0; trip < loop.iterations; trip++)
        script.run(script.blocks[0]);
    script.finish();
    Case recorded = recorded_case(target, path);
    recorded.settings = loop.settings;
    return {std::move(loop), std::move(recorded)};
}

Case recorded_case(Target *target, const std::string &path)
{
    g_autoptr(GError) error = nullptr;
    Case made{};
    made.code.target = target;
    made.kernel.reset(load_recorded_kernel(target, path.c_str(), WINDOWS_ALL, nullptr, &error));
    require_success(error);
    made.iterations = 1;
    return made;
}

void draw_machine_with_caches(Case &test, Random &random)
{
    const Machine &machine = *target_machine(test.code.target);
    const bool is_hardware = random.chance(35);
    test.settings = is_hardware ? hardware_settings(machine) : std::vector<Setting>{};
    if (random.chance(is_hardware ? 30 : 80))
        llvm::append_range(test.settings, random_settings(machine, *test.kernel, true, random));
    add_random_edits(test, true, random);
    CacheSettings(test, random).draw(random.pick<int>({is_hardware ? 0 : 40, 70, 100, 100}));
    test.histogram_bins = random.pick<int>({2, 5, 16});
}
