"""Short stories that chance would seldom tell. Seeds take them in turn, and add chance to each.

Together they reach what the rules say and the product's branches do. Add one with a new rule.
"""

from spotlight_sandbox.explorer.outlines import (
    bidders,
    changes,
    damage,
    disputes,
    selling,
    settling,
)

OUTLINES = {
    **bidders.OUTLINES,
    **selling.OUTLINES,
    **disputes.OUTLINES,
    **settling.OUTLINES,
    **changes.OUTLINES,
    **damage.OUTLINES,
}
