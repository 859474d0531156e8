/* SPDX-License-Identifier: MIT
 * A plugin for qemu-user that tells `mca-sweep record` what a program's first thread does.
 * It is loaded into a program under the GPL, so it uses nothing else of mca-sweep's. */
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/uio.h>
#include <unistd.h>

#include "ring.h"

/* QEMU's interface, whose header is not packaged. */
typedef struct {
    const char *target_name;
    int oldest_version, version;
} QemuInfo;
typedef struct QemuBlock QemuBlock;
typedef struct QemuInstruction QemuInstruction;
typedef void RunCallback(unsigned cpu, void *data);
typedef void AccessCallback(unsigned cpu, uint32_t info, uint64_t address, void *data);
typedef void CallCallback(uint64_t id, unsigned cpu, int64_t number, uint64_t, uint64_t, uint64_t,
                          uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
typedef void ReturnCallback(uint64_t id, unsigned cpu, int64_t number, int64_t result);
enum { NO_REGISTERS = 0, LOADS_AND_STORES = 3 };
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, QemuBlock *));
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock *, RunCallback *, int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction *, RunCallback *, int flags, void *);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction *, AccessCallback *, int flags, int, void *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, CallCallback *);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, ReturnCallback *);
void qemu_plugin_register_flush_cb(uint64_t id, void (*)(uint64_t));
size_t qemu_plugin_tb_n_insns(const QemuBlock *);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *, size_t index);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction *);
void *qemu_plugin_insn_haddr(const QemuInstruction *);
size_t qemu_plugin_insn_size(const QemuInstruction *);
/* Before version 3 it takes only the instruction, and returns the bytes. Since, it copies them. */
const void *qemu_plugin_insn_data(const QemuInstruction *, void *buffer, size_t size);
unsigned qemu_plugin_mem_size_shift(uint32_t info);
bool qemu_plugin_mem_is_store(uint32_t info);
/* These came with versions 2 and 4. */
__attribute__((weak)) void qemu_plugin_num_vcpus(void);
__attribute__((weak)) void qemu_plugin_read_memory_vaddr(void);

int qemu_plugin_version;

/* QEMU reads the version before it calls anything, and refuses one that is too old or too new. */
__attribute__((constructor)) static void choose_version(void)
{
    qemu_plugin_version = qemu_plugin_read_memory_vaddr ? 4 : qemu_plugin_num_vcpus ? 2 : 1;
}

enum { NO_CPU = -1, PAGE_BYTES = 4096, LONGEST_INSTRUCTION = 15, KNOWN_MAPPINGS = 64 };

typedef struct Block {
    struct Block *next;
    size_t message_bytes;
    BlockMessage *message; /* its id is 0 until it is sent */
} Block;

static Ring *ring;
static uint64_t written, room_until;
static unsigned recorded_cpu; /* NO_CPU in a child, and once the ring is closed */
static pthread_t recorded_thread;
static pid_t recorder;
static bool is_x86, copies_code;
static uintptr_t guest_base;
static Block *blocks;
static uint32_t last_id;
static struct {
    uint64_t start, end;
} mappings[KNOWN_MAPPINGS];
static atomic_uint mapping_count;

static bool wait_for_room(void)
{
    while (recorded_cpu != (unsigned)NO_CPU) {
        room_until = ring->read + RING_WORDS;
        if (ring->closed || getppid() != recorder) {
            recorded_cpu = NO_CPU;
            room_until = written;
        } else if (room_until != written) {
            return true;
        } else {
            usleep(200);
        }
    }
    return false;
}

static inline void send(uint64_t word)
{
    if (__builtin_expect(written == room_until, 0) && !wait_for_room())
        return;
    ring->words[written++ % RING_WORDS] = word;
    atomic_store_explicit(&ring->written, written, memory_order_release);
}

static void send_message(int kind, const void *message, size_t bytes)
{
    send(bytes << EVENT_VALUE_AT | kind);
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)message + at, bytes - at < 8 ? bytes - at : 8);
        send(word);
    }
}

static void send_mapping_of(uint64_t address)
{
    for (unsigned i = 0; i < mapping_count && i < KNOWN_MAPPINGS; i++)
        if (address >= mappings[i].start && address < mappings[i].end)
            return;
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    char line[RING_PATH_BYTES];
    while (fgets(line, sizeof line, maps)) {
        char *at;
        uint64_t start = strtoull(line, &at, 16) - guest_base;
        uint64_t end = strtoull(at + 1, &at, 16) - guest_base;
        if (address - start >= end - start)
            continue;
        MappingMessage message = {start, end, strtoull(at + strlen(" rwxp"), NULL, 16), address,
                                  ""};
        at += strcspn(at, "/");
        size_t length = strcspn(at, "\n");
        memcpy(message.path, at, length);
        send_message(EVENT_MAPPING, &message, offsetof(MappingMessage, path) + length);
        unsigned slot = mapping_count++ % KNOWN_MAPPINGS;
        mappings[slot].start = start;
        mappings[slot].end = end;
        break;
    }
    fclose(maps);
}

__attribute__((noinline)) static void introduce(Block *block)
{
    send_mapping_of(block->message->address);
    block->message->id = ++last_id;
    send_message(EVENT_BLOCK, block->message, block->message_bytes);
}

static void on_run(unsigned cpu, void *data)
{
    BlockMessage *message = ((Block *)data)->message;
    if (cpu == recorded_cpu) {
        if (!message->id)
            introduce(data);
        send((uint64_t)message->id << EVENT_VALUE_AT | EVENT_RUN);
    } else if (recorded_cpu != (unsigned)NO_CPU) {
        ring->other_threads[cpu % THREAD_COUNTERS].instructions += message->count;
    }
}

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *instruction)
{
    if (cpu == recorded_cpu)
        send(address << ACCESS_ADDRESS_AT | (uintptr_t)instruction << ACCESS_INSTRUCTION_AT |
             qemu_plugin_mem_size_shift(info) << ACCESS_SIZE_AT |
             (qemu_plugin_mem_is_store(info) ? ACCESS_STORES : 0) | EVENT_ACCESS);
}

/* QEMU translates under a lock, which also guards the list. */
static Block *new_block(QemuBlock *source, size_t first, size_t count)
{
    size_t bytes = sizeof(BlockMessage) + count;
    for (size_t i = 0; i < count; i++)
        bytes += qemu_plugin_insn_size(qemu_plugin_tb_get_insn(source, first + i));
    Block *block = malloc(sizeof *block + bytes);
    if (!block)
        abort();
    BlockMessage *message = (BlockMessage *)(block + 1);
    *block = (Block){blocks, bytes, message};
    *message = (BlockMessage){.count = count};
    message->address = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(source, first));
    uint8_t *code = message->bytes + count;
    for (size_t i = 0; i < count; i++) {
        QemuInstruction *instruction = qemu_plugin_tb_get_insn(source, first + i);
        size_t length = message->bytes[i] = qemu_plugin_insn_size(instruction);
        const void *own = qemu_plugin_insn_data(instruction, code, length);
        if (!copies_code && length)
            memcpy(code, own, length);
        code += length;
        qemu_plugin_register_vcpu_mem_cb(instruction, on_access, NO_REGISTERS, LOADS_AND_STORES,
                                         (void *)i);
    }
    return blocks = block;
}

/* This goes on when nothing is recorded any more. QEMU 7.2 keeps a pointer to the callbacks of an
 * instruction that has run, and an instruction without any would use it after it is freed. */
static void on_translation(uint64_t id, QemuBlock *source)
{
    (void)id;
    size_t count = qemu_plugin_tb_n_insns(source);
    if (!count)
        return;
    if (!blocks) {
        QemuInstruction *first = qemu_plugin_tb_get_insn(source, 0);
        if (qemu_plugin_insn_haddr(first))
            guest_base = (uintptr_t)qemu_plugin_insn_haddr(first) - qemu_plugin_insn_vaddr(first);
    }
    /* QEMU lists an x86 instruction that it gave up for crossing a page. One that may be such
     * becomes a block of its own, which is heard of only if it runs. */
    QemuInstruction *last = qemu_plugin_tb_get_insn(source, count - 1);
    uint64_t in_page = qemu_plugin_insn_vaddr(last) % PAGE_BYTES;
    if (is_x86 && count > 1 &&
        (in_page + LONGEST_INSTRUCTION > PAGE_BYTES || !qemu_plugin_insn_size(last)))
        qemu_plugin_register_vcpu_insn_exec_cb(last, on_run, NO_REGISTERS,
                                               new_block(source, --count, 1));
    qemu_plugin_register_vcpu_tb_exec_cb(source, on_run, NO_REGISTERS, new_block(source, 0, count));
}

static void on_flush(uint64_t id)
{
    (void)id;
    for (Block *next; blocks; blocks = next) {
        next = blocks->next;
        free(blocks);
    }
    last_id = 0;
}

static bool is_execve(int64_t number)
{
    return number == (is_x86 ? 59 : 221);
}

static bool is_execveat(int64_t number)
{
    return number == (is_x86 ? 322 : 281);
}

static void on_call(uint64_t id, unsigned cpu, int64_t number, uint64_t a1, uint64_t a2,
                    uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8)
{
    (void)id, (void)cpu, (void)a4, (void)a5, (void)a6, (void)a7, (void)a8;
    bool is_mmap = number == (is_x86 ? 9 : 222);
    if (is_mmap && a3 & PROT_EXEC)
        mapping_count = 0; /* another file may take a known one's place */
    if ((is_execve(number) || is_execveat(number)) && recorded_cpu != (unsigned)NO_CPU) {
        /* The kernel copies the path, as far as it can be read: the pointer may be wrong. */
        struct iovec to = {memset(ring->exec_path, 0, RING_PATH_BYTES), RING_PATH_BYTES - 1};
        struct iovec from = {(void *)(guest_base + (is_execve(number) ? a1 : a2)), to.iov_len};
        (void)!process_vm_readv(getpid(), &to, 1, &from, 1, 0);
        ring->in_exec = true;
    }
}

static void on_return(uint64_t id, unsigned cpu, int64_t number, int64_t result)
{
    (void)id, (void)cpu, (void)result;
    if ((is_execve(number) || is_execveat(number)) && recorded_cpu != (unsigned)NO_CPU)
        ring->in_exec = false;
}

static void after_fork_in_parent(void)
{
    if (pthread_equal(pthread_self(), recorded_thread) && recorded_cpu != (unsigned)NO_CPU)
        send(EVENT_FORK);
}

static void after_fork_in_child(void)
{
    recorded_cpu = NO_CPU;
}

/* The one argument is "ring=ID", of System V shared memory. */
int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv)
{
    if (argc != 1 || strncmp(argv[0], "ring=", strlen("ring=")) != 0)
        return 1;
    ring = shmat((int)strtol(argv[0] + strlen("ring="), NULL, 10), NULL, 0);
    if (ring == (void *)-1)
        return 1;
    is_x86 = strcmp(info->target_name, "x86_64") == 0;
    copies_code = info->version >= 3;
    recorder = getppid();
    recorded_thread = pthread_self();
    pthread_atfork(NULL, after_fork_in_parent, after_fork_in_child);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_flush_cb(id, on_flush);
    qemu_plugin_register_vcpu_syscall_cb(id, on_call);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_return);
    ring->interface = info->version;
    return 0;
}
