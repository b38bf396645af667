"""Print Hugging Face's token ids for a JSON list of texts: encode.py TOKENIZER TEXTS."""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(sys.argv[1])
tokenizer.no_padding()
tokenizer.no_truncation()
texts = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
print(json.dumps([tokenizer.encode(text).ids for text in texts]))
