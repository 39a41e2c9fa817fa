"""Our own JSON."""

from typing import Any

from scm_evam.files.options import Options
from scm_evam.files.stored.document import as_model
from scm_evam.files.stored.json_values import parsed
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.scm import SCM


def document_in(source: InputFile) -> Any:
    if source.parsed is None:
        source.parsed = parsed(source.text)
    return source.parsed


def recognises(source: InputFile) -> bool:
    return True  # Its reader best explains what is wrong with any other JSON.


def read(source: InputFile, options: Options) -> SCM:
    model = as_model(document_in(source))
    if "source" in model.info and "original_source" not in model.info:
        return model.with_info(original_source=model.info["source"])
    return model
