"""Names brain haematomas, after learning from scans and their reports alone.

`head` and `segmentation` find regions, `features` describes them, and `reports` gives the words.
`translation` is the paper's k-means and IBM Model 1, `mixture` is the default beside it, and
`linking` votes across slices.
"""

from typing import Literal, get_args

# In a reference mask, their values are 1 to 5.
WORDS = ("epidural", "intraparenchymal", "intraventricular", "subarachnoid", "subdural")
# The word of a scan without blood. A segmented region that translates to it is a false alarm.
NOTHING = "none"
VOCABULARY = (*WORDS, NOTHING)

Method = Literal["mixture", "paper", "paper-all-features"]
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_METHOD: Method = "mixture"
