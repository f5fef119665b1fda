"""Users' text as the identifiers of Verilog modules, and of the value change dumps that Verilog defines."""

import re
from collections.abc import Callable, Sequence

from qcacmm.formats.spelling import to_ascii
from qcacmm.formats.truth_table import Pins
from qcacmm.model.pins import name_pins

CLOCK = "clk"
"""The port that clocks the modules that we write."""

# The standard lets a tool refuse an identifier of over 1,024 letters. The rest is room for a suffix such as `_2`.
_MOST_LETTERS = 1000
# Preprocessors take these for a macro, a string, a comment or an attribute, even inside an escaped identifier.
# Icarus takes a lone @ for `this`, and a lone # for `super`. Releases of Yosys differ on a leading backslash.
_MISREAD = re.compile(r"""[`"]|(?<=/)[/*]|(?<=\()\*|\*(?=[/)])|^[@#]$|^\\""")
# Those of IEEE 1800-2017, which include Verilog's, and then three that Icarus adds.
_KEYWORDS = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before begin bind bins
binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class clocking cmos config const
constraint context continue cover covergroup coverpoint cross deassign default defparam design disable dist do edge else
end endcase endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface endmodule endpackage
endprimitive endprogram endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff
ifnone ignore_bins illegal_bins implements implies import incdir include initial inout input inside instance int integer
interconnect interface intersect join join_any join_none large let liblist library local localparam logic longint
macromodule matches medium modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1
null or output package packed parameter pmos posedge primitive priority program property protected pull0 pull1 pulldown
pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg
reject_on release repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until
s_until_with scalared sequence shortint shortreal showcancelled signed small soft solve specify specparam static string
strong strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned
until until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while wildcard wire
with within wor xnor xor
bool wone wreal
"""
_RESERVED = frozenset(_KEYWORDS.split())


def port_names(pins: Pins) -> dict[str, str]:
    """Return the identifier of each pin as it is to be written. An escaped one ends in a space."""
    return {pin: _escape(name) for pin, name in unescaped_port_names(pins).items()}


def unescaped_port_names(pins: Pins) -> dict[str, str]:
    """Return the name of each pin's port, as a tool knows it once it has read the module."""
    names = [*pins.inputs, *pins.outputs]
    _, *ports = spell_apart([CLOCK, *names], _spell)
    return dict(zip(names, ports))


def identifier(text: str) -> str:
    """Return `text` as the name of a module, as it is to be written."""
    return _escape(_spell(text))


def ascii_word(text: str) -> str:
    """Return `text` in ASCII, with no space."""
    return to_ascii(re.sub(r"\s", "_", text))


def spell_apart(names: Sequence[str], spell: Callable[[str], str]) -> list[str]:
    """Spell each name. Where some come out alike, the first that did not change stays; the rest get `_2`, `_3`."""
    spelt = [spell(name) for name in names]
    order = sorted(range(len(names)), key=lambda place: spelt[place] != names[place])
    distinct = dict(zip(order, name_pins([spelt[place] for place in order], 0)))
    return [distinct[place] for place in range(len(names))]


def _spell(text: str) -> str:
    return _MISREAD.sub("_", ascii_word(text))[:_MOST_LETTERS] or "_"


def _escape(name: str) -> str:
    is_simple = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name not in _RESERVED
    return name if is_simple else f"\\{name} "
