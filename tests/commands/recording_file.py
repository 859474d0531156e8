"""A plain reader of recordings that follows docs/recordings.md and shares no code with ours."""

import bisect
import ctypes
import io
import struct
import zlib
from collections import Counter, namedtuple

MAGIC = b"\x89MCAREC\n"
Block = namedtuple("Block", "address lengths code")
Step = namedtuple("Step", "block instructions runs accesses")
Symbol = namedtuple("Symbol", "address size name module")
Access = namedtuple("Access", "instruction size stores address")


class Stream(io.BytesIO):
    def __init__(self, stored, size):
        plain = ctypes.create_string_buffer(size)
        assert size == ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
            plain, ctypes.c_size_t(size), stored, ctypes.c_size_t(len(stored)))
        super().__init__(plain.raw)

    def number(self):
        (byte,) = self.read(1)
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def difference(self):
        number = self.number()
        return -(number + 1) // 2 if number % 2 else number // 2

    def text(self):
        return self.read(self.number()).decode()

    def each(self):
        return range(self.number())


class Recording:
    def __init__(self, path):
        self.data = data = path.read_bytes()
        assert data[:12] == MAGIC + b"\1\0\0\0" and data[-8:] == MAGIC
        stored, plain, checksum = struct.unpack("<III", data[-20:-8])
        assert zlib.crc32(data[-20 - stored:-12]) == checksum
        tables = Stream(data[-20 - stored:-20], plain)
        self.arch, self.command = tables.text(), tables.text()
        self.notes = [tables.text() for _ in tables.each()]
        self.blocks, address = [], 0
        for _ in tables.each():
            address += tables.difference()
            lengths = tables.read(tables.number())
            self.blocks.append(Block(address, lengths, tables.read(sum(lengths))))
        self.steps = []
        for _ in tables.each():
            step = Step(self.blocks[tables.number()], tables.number(), tables.number(), [])
            instruction = 0
            for _ in tables.each():
                instruction += tables.number()
                step.accesses.append((instruction, *divmod(tables.number(), 2)))
            self.steps.append(step)
        self.symbols, end = [], 0
        for _ in tables.each():
            symbol = Symbol(end + tables.number(), tables.number(), tables.text(), tables.text())
            self.symbols.append(symbol)
            end = symbol.address + symbol.size
        self.chunks = [[tables.number() for _ in range(6)] for _ in tables.each()]
        assert not tables.read()
        self.instructions = sum(step.runs * step.instructions for step in self.steps)

    def by_function(self):
        """Instructions, by the name of the function in which their block begins."""
        counts = Counter()
        starts = [symbol.address for symbol in self.symbols]
        for step in self.steps:
            symbol = self.symbols[bisect.bisect(starts, step.block.address) - 1]
            assert 0 <= step.block.address - symbol.address < symbol.size
            counts[symbol.name] += step.runs * step.instructions
        return counts

    def runs(self):
        """Each step in order, with the addresses of its accesses."""
        offset = 12
        for _, step_count, _, stored, plain, checksum in self.chunks:
            packed = self.data[offset:offset + stored]
            assert zlib.crc32(packed) == checksum
            yield from self.read_chunk(Stream(packed, plain), step_count)
            offset += stored

    def read_chunk(self, chunk, step_count):
        members, index = [], 0
        for _ in chunk.each():
            index += chunk.difference()
            members.append((self.steps[index], chunk.number()))
        order = struct.unpack(f"<{step_count}H", chunk.read(2 * step_count))
        rows, first = [], 0
        for step, runs in members:
            columns = []
            for _ in step.accesses:
                first += chunk.difference()
                columns.append(read_column(chunk, first, runs, columns))
            rows.append(zip(*columns))
        assert not chunk.read()
        return [(members[member][0], next(rows[member], ())) for member in order]

    def instruction_addresses(self):
        return [step.block.address + sum(step.block.lengths[:i])
                for step, _ in self.runs() for i in range(len(step.block.lengths))]

    def accesses(self):
        return [Access(step.block.address + sum(step.block.lengths[:i]), size, stores, address)
                for step, addresses in self.runs()
                for (i, size, stores), address in zip(step.accesses, addresses)]


def read_column(chunk, first, runs, earlier):
    kind = chunk.number() if runs > 1 else 0
    if kind == 1:
        stride = chunk.difference()
        return [first + stride * run for run in range(runs)]
    if kind > 1:
        return [address - earlier[1 - kind][0] + first for address in earlier[1 - kind]]
    column = [first]
    for _ in range(runs - 1):
        column.append(column[-1] + chunk.difference())
    return column
