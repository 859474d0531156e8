"""The baseline as a block diagram with its sizes. Instructions flow from the top down."""

import math
import textwrap
from dataclasses import dataclass
from os.path import commonprefix

from matplotlib.colors import to_rgba
from matplotlib.patches import FancyBboxPatch

from .answers import Value, number
from .machine import Machine, Port, baseline_settings, portable_name
from .study import Study
from .style import BLUE, GREEN, GREY, MARGIN, ORANGE, PURPLE, SKY, WIDTH, Axes, Drawing, Sheet
from .wording import shortened, value_text

# In inches.
GAP, ROW_GAP, LINE, PADDING, WIDEST = 0.1, 0.38, 0.15, 0.14, 2.4
CHARACTERS_AN_INCH = 14.5
MOST_RULES = 4
PORT_COUNTS = {"add": "alu_ports", "fadd": "fp_ports", "fmul": "fp_ports", "load": "load_ports",
               "store": "store_ports"}

Settings = list[tuple[str, str]]


@dataclass
class Block:
    title: str
    lines: list[str]
    colour: str
    parameters: tuple[str, ...] = ()
    x: float = 0  # of its middle
    top: float = 0
    width: float = 0
    height: float = 0

    @property
    def bottom(self) -> float:
        return self.top + self.height


def amount(value: Value, unit: str) -> str:
    return "no limit" if value == "unlimited" else f"{value_text(value)} {unit}"


def bytes_text(size: float) -> str:
    power = min(int(math.log2(size)) // 10, 2)
    return f"{size / 1024 ** power:.4g} {['B', 'KiB', 'MiB'][power]}"


def is_limited(value: Value) -> bool:
    return 0 < number(value) < math.inf


def sized(machine: Machine, title: str, colour: str, *sizes: tuple[str, str]) -> Block:
    """`sizes` are parameters and their units. Those that set no limit are left out."""
    values = machine["parameters"]
    lines = [amount(values[name], unit) for name, unit in sizes if is_limited(values[name])]
    return Block(title, lines or ["no limit"], colour, tuple(name for name, _ in sizes))


def cache(machine: Machine, level: str) -> list[Block]:
    values = machine["parameters"]
    if not is_limited(values[f"{level}.size"]):
        return []
    lines = [f"{bytes_text(number(values[f'{level}.size']))}, {values[f'{level}.ways']} ways"]
    if level != "l1i":
        lines.append(amount(values[f"{level}.latency"], "cycles"))
    return [Block(f"{level.upper()} cache", lines, PURPLE,
                  tuple(name for name in values if name.startswith(f"{level}.")))]


def front_end(machine: Machine) -> list[Block]:
    values = machine["parameters"]
    predictor = sized(machine, "Branch predictor", ORANGE, ("predictor_size", "bytes"),
                      ("btb_size", "targets"))
    stages = [
        sized(machine, "Fetch", ORANGE, ("fetch_bytes", "bytes a cycle")),
        sized(machine, "Decode", ORANGE, ("decode_width", "a cycle"),
              ("decoder_throughput", "queued a cycle")),
        *[sized(machine, "Micro-op cache", ORANGE, ("uop_cache_size", "micro-ops"),
                ("uop_cache_width", "a cycle"))] * (values["uop_cache_size"] != 0),
        sized(machine, "Micro-op queue", ORANGE, ("uop_queue", "micro-ops"))]
    blocks = [block for block in [predictor, *cache(machine, "l1i"), *stages]
              if block.lines != ["no limit"]]
    return blocks or [Block("Front end", ["ideal"], ORANGE)]


def window(machine: Machine) -> list[Block]:
    values = machine["parameters"]
    banks = [sized(machine, "Integer registers", SKY, ("prf.int", "to rename")),
             sized(machine, "Vector registers", SKY, ("prf.fp", "to rename"))]
    for bank in banks:
        own = [file["name"] for file in machine["register_files"]
               if portable_name(file["name"]) in bank.parameters
               and f"prf.{file['name']}" not in bank.parameters]
        bank.parameters += tuple(f"prf.{name}" for name in own)
        bank.lines += own
    if is_limited(values["register_file_size"]):
        banks.append(sized(machine, "All registers", SKY, ("register_file_size", "to rename")))
    return [*banks, sized(machine, "Dispatch", BLUE, ("dispatch_width", "micro-ops a cycle")),
            sized(machine, "Reorder buffer", SKY, ("rob_size", "entries")),
            sized(machine, "Retire", BLUE, ("retire_width", "a cycle"))]


def memory(machine: Machine) -> list[Block]:
    values = machine["parameters"]
    blocks = [sized(machine, "Load queue", PURPLE, ("load_queue", "entries")),
              sized(machine, "Store queue", PURPLE, ("store_queue", "entries"))]
    for level in ("l1d", "l2", "l3"):
        if values[f"{level}.size"] == "unlimited":
            return [*blocks, Block(f"{level.upper()} cache", ["always hits"], PURPLE,
                                   (f"{level}.size",))]
        blocks += cache(machine, level)
    return [*blocks, sized(machine, "Memory", PURPLE, ("memory.latency", "cycles"),
                           ("memory.bandwidth", "bytes a cycle"))]


def rules_of(port: Port, settings: Settings) -> list[str]:
    prefix = f"runs.{port['name']}."
    rules = [("−" if value in ("no", "0") else "+") + name[len(prefix):].split(".", 1)[-1]
             for name, value in settings if name.startswith(prefix)]
    return rules[:MOST_RULES] + ["…"] * (len(rules) > MOST_RULES)


def model_prefix(names: list[str]) -> str:
    """What all the names begin with, but for a "Port" that only a number would follow."""
    shared = commonprefix(names)
    if all(name[len(shared):][:1].isalpha() for name in names):
        return shared
    return shared[:max(shared.rfind("P"), 0)]


def port_blocks(machine: Machine, settings: Settings, swept: set[str]) -> dict[str, Block]:
    """By name. Ports that share a scheduler stand together, those of memory last."""
    def place(port: Port) -> tuple[int, bool]:
        feeders = [i for i, scheduler in enumerate(machine["schedulers"])
                   if port["name"] in scheduler["ports"]]
        return min(feeders, default=len(machine["schedulers"])), \
            "load" in port["work"] or "store" in port["work"]

    def block(port: Port) -> Block:
        name = port["name"]
        counts = [PORT_COUNTS[kind] for kind in port["work"] if kind in PORT_COUNTS]
        rules = [axis for axis in swept if axis.startswith(f"runs.{name}.")]
        lines = [f"× {port['units']}"] * (port["units"] > 1) + port["work"]
        return Block(name.removeprefix(prefix), lines + rules_of(port, settings), GREEN,
                     (f"units.{name}", *counts, *rules))

    new = {value for name, value in settings if name == "new_ports"}
    shown = new.union(*(scheduler["ports"] for scheduler in machine["schedulers"]))
    ports = [port for port in machine["ports"] if not port["is_behind_port"] and
             (port["work"] or port["name"] in shown or rules_of(port, settings))]
    prefix = model_prefix([port["name"] for port in ports
                           if port["name"] not in new and not port["name"].startswith("Added")])
    return {port["name"]: block(port) for port in sorted(ports, key=place)}


class Layout:
    """Rows of blocks from the top down, and the lines between them."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.links: list[tuple[Block, Block]] = []
        self.height = 0.0

    def add_row(self, blocks: list[Block]) -> list[Block]:
        pitch = min((WIDTH - 2 * MARGIN + GAP) / len(blocks), WIDEST)
        height = 2 * PADDING + LINE * (1 + max(len(block.lines) for block in blocks)) - 0.08
        for i, block in enumerate(blocks):
            block.x = WIDTH / 2 + (i - (len(blocks) - 1) / 2) * pitch
            block.top, block.width, block.height = self.height, pitch - GAP, height
        self.blocks += blocks
        self.height += height + ROW_GAP
        return blocks


def add_schedulers(layout: Layout, machine: Machine, source: Block, ports: dict[str, Block],
                   swept: set[str]) -> None:
    values = machine["parameters"]
    own = [scheduler for scheduler in machine["schedulers"] if ports.keys() & scheduler["ports"]]
    pooled = sized(machine, "All schedulers" if own else "Scheduler", BLUE,
                   ("scheduler_size", "entries"), ("issue_width", "issued a cycle"))
    if not own or any(is_limited(values[name]) or name in swept for name in pooled.parameters):
        layout.add_row([pooled])
        layout.links.append((source, pooled))
        source = pooled
    blocks = [Block(scheduler["name"], [f"{scheduler['size']} entries"], BLUE,
                    (f"buffer.{scheduler['name']}",)) for scheduler in own]
    if blocks:
        layout.add_row(blocks)
    layout.height += ROW_GAP / 2
    layout.add_row(list(ports.values()))
    for scheduler, block in zip(own, blocks):
        fed = [ports[name] for name in scheduler["ports"] if name in ports]
        layout.links += [(source, block), *((block, port) for port in fed)]
    # Work that has moved to a new port keeps its scheduler, which only a lone one can show.
    feeder = blocks[0] if len(blocks) == 1 and len(own[0]["ports"]) > len(ports) / 2 else source
    layout.links += [(feeder, port) for name, port in ports.items()
                     if not any(name in scheduler["ports"] for scheduler in own)]


def lay_out(machine: Machine, settings: Settings, swept: set[str]) -> Layout:
    layout = Layout()
    ports = port_blocks(machine, settings, swept) or {"": Block("Units", [], GREEN)}
    if machine["in_order"]:
        issue = sized(machine, "In-order issue", BLUE, ("dispatch_width", "micro-ops a cycle"))
        layout.add_row([issue])
        layout.links += [(issue, port) for port in layout.add_row(list(ports.values()))]
        return layout
    front = layout.add_row(front_end(machine))
    dispatch = layout.add_row(window(machine))[-3]
    layout.links += [*zip(front, front[1:]), (front[-1], dispatch)]
    add_schedulers(layout, machine, dispatch, ports, swept)
    loads, stores, *levels = layout.add_row(memory(machine))
    layout.links += [(port, queue) for port in ports.values()
                     for kind, queue in (("load", loads), ("store", stores)) if kind in port.lines]
    layout.links += zip([stores, *levels], levels)
    return layout


def draw_block(axes: Axes, block: Block, is_swept: bool) -> None:
    axes.add_patch(FancyBboxPatch(
        (block.x - block.width / 2, block.top), block.width, block.height,
        boxstyle="round,pad=0,rounding_size=0.05", edgecolor=block.colour, zorder=2,
        facecolor=[1 - 0.14 * (1 - part) for part in to_rgba(block.colour)[:3]],
        linewidth=2.8 if is_swept else 0.9))
    for row, line in enumerate([block.title, *block.lines]):
        # Text that is too long for its block is set smaller, and only then cut.
        room = block.width * CHARACTERS_AN_INCH * (0.8 if row == 0 else 1)
        size = max(min(room / max(len(line), 1), 1), 0.7)
        text = shortened(line, int(room / size + 0.01))
        axes.text(block.x, block.top + PADDING + row * LINE, text,
                  ha="center", va="center", size=8.5 * size, weight="normal" if row else "bold")


def draw_link(axes: Axes, source: Block, target: Block) -> None:
    if source.top == target.top:
        middle = source.top + source.height / 2
        axes.plot([source.x, target.x], [middle, middle], color=GREY, linewidth=1, zorder=1)
    else:
        axes.plot([source.x, target.x], [source.bottom, target.top], color=GREY, linewidth=0.8,
                  zorder=1)


def units_text(machine: Machine) -> str:
    units = [f"{port['name']}{' × %d' % port['units'] if port['units'] > 1 else ''} "
             f"({', '.join(port['work'])})" for port in machine["ports"] if port["is_behind_port"]]
    return f"Behind the ports: {'; '.join(units)}." if units else ""


def block_diagram(study: Study) -> Drawing | None:
    machine, setup = study.machine, study.answers["study"]
    if not machine:
        return None
    swept = {axis["name"] for axis in study.answers["parameters"]} | set(setup["derived"])
    layout = lay_out(machine, baseline_settings(setup), swept)
    below = textwrap.wrap(units_text(machine), 165)
    height = layout.height - ROW_GAP + MARGIN
    sheet = Sheet("machine", f"The baseline: {setup['cpu']}, model = {setup['model']}",
                  ["Instructions flow from the top down. Each port lists the kinds of work that it "
                   "takes.", "A heavy border marks what the study varies." * any(
                       swept.intersection(block.parameters) for block in layout.blocks),
                   f"Its storage_bits, {machine['storage_bits']:,.0f}, are not a measure of area."
                   * bool(machine["storage_bits"])], height + LINE * len(below) + MARGIN - 0.3)
    axes = sheet.axes(0, LINE * len(below) + MARGIN, WIDTH, height)
    axes.set(xlim=(0, WIDTH), ylim=(height - MARGIN / 2, -MARGIN / 2))
    axes.set_axis_off()
    for source, target in layout.links:
        draw_link(axes, source, target)
    for block in layout.blocks:
        draw_block(axes, block, bool(swept.intersection(block.parameters)))
    sheet.text(MARGIN, MARGIN / 2, "\n".join(below), size=8, color="#404040", va="bottom")
    return sheet.drawing
