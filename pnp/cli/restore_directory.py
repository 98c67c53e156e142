"""The directory job of `pnp restore`: run the file job on each input that an earlier run has not finished.

Each output is recorded in a `ResumeLog`, by its content, before it gets its name. An in-place job has one permanent log
for all settings, because only that log distinguishes a result from an original.
"""

import io
import os
import re
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from pnp.cli.outputs import assign_output_paths, get_error_map_path, list_output_paths
from pnp.cli.restore_file import RestoreContext, restore_file
from pnp.cli.terminal import print_message
from pnp.config.jobs.restoring import RestoreJob
from pnp.io.arrays import ARRAY_SUFFIXES
from pnp.io.files import hash_file, remove_temporary_files, validate_output_path
from pnp.io.images import IMAGE_SUFFIXES, list_images
from pnp.io.resume_log import ResumeLog, compute_file_signature, matches_signature
from pnp.studies.fingerprints import compute_fingerprint
from pnp.studies.workers import map_parallel
from priors.errors import InputError, wrap_user_errors

FilePair = tuple[Path, Path]
"""An input path and the path of its result."""
IN_PLACE_LOG_IDENTITY = "in-place"
EXECUTION_SETTINGS = ("input", "output", "overwrite", "workers", "share", "device")
"""The settings that may change when a job is resumed, because they do not define a file's result."""


def restore_directory(context: RestoreContext, input_directory: Path, output_directory: Path) -> int:
    """Restore the files of a directory. Return the exit status: 1 if a file failed, which stops no other."""
    job = context.job
    if output_directory.is_file():
        raise InputError(f"input={input_directory} is a directory, but output={output_directory} is a file")
    setting_files = _list_setting_files(job)
    input_paths = _list_input_files(context, input_directory, setting_files)

    settings = {key: value for key, value in vars(job).items() if key not in EXECUTION_SETTINGS}
    settings_hash = compute_fingerprint(settings, [hash_file(path) for path in setting_files])
    is_in_place = _is_in_place(input_paths, output_directory)
    identity = compute_fingerprint(settings_hash, str(input_directory.resolve()))
    log = ResumeLog(output_directory, IN_PLACE_LOG_IDENTITY if is_in_place else identity)
    directory_job = _DirectoryJob(context, log, settings_hash)

    if is_in_place:
        input_paths = directory_job.drop_derived_files(input_paths)
    output_paths = assign_output_paths(input_paths, output_directory, context.task)
    if job.uncertainty:
        _validate_error_map_paths(output_paths)
    pending_pairs = directory_job.select_pending_pairs(_select_shard(list(output_paths.items()), job.share))
    pending_names = [path.name for _, result in pending_pairs for path in list_output_paths(result, job.uncertainty)]
    remove_temporary_files(output_directory, pending_names)

    failure_count = 0
    for has_failed, captured_output in map_parallel(directory_job.try_restore_pair, pending_pairs, job.workers):
        print(captured_output, end="")
        failure_count += has_failed
    if not (failure_count or is_in_place or job.share):  # all shards share the log, and another may be unfinished
        log.delete_directory()
    return int(failure_count > 0)


@dataclass(frozen=True)
class _DirectoryJob:
    """The steps that read or write the log. It is sent to the worker processes."""

    context: RestoreContext
    log: ResumeLog
    settings_hash: str

    def drop_derived_files(self, paths: list[Path]) -> list[Path]:
        """Return `paths` without the outputs of other files, such as `a.jpg.png`, and without links to listed files."""
        regular_files = {path.resolve() for path in paths if not path.is_symlink()}

        def is_derived(path: Path) -> bool:
            record = self.log.find_output_record(path)
            is_alias = path.is_symlink() and path.resolve() in regular_files
            return is_alias or (record is not None and record["input_name"] != path.name)

        return [path for path in paths if not is_derived(path)]

    def select_pending_pairs(self, pairs: list[FilePair]) -> list[FilePair]:
        """Return the unfinished pairs. Raise InputError, before any work, if one of their outputs cannot be written."""
        job = self.context.job
        pending_pairs = [pair for pair in pairs if not self._is_finished(*pair)]
        for input_path, output_path in pending_pairs:
            for path in list_output_paths(output_path, job.uncertainty):
                validate_output_path(path, job.overwrite or self._is_up_to_date(path, input_path))
        previous_hashes = [self._get_in_place_settings_hash(*pair) for pair in pairs]
        if other_settings_count := sum(value not in (None, self.settings_hash) for value in previous_hashes):
            message = (
                f"{other_settings_count} file(s) were already restored in place with other settings; "
                f"to restore those results again, delete {self.log.directory} or choose another output="
            )
            if not pending_pairs:
                raise InputError(message)
            print_message(message)
        if len(pending_pairs) < len(pairs):
            print_message(f"Resuming: {len(pairs) - len(pending_pairs)} of {len(pairs)} files are done.")
        return pending_pairs

    def try_restore_pair(self, pair: FilePair) -> tuple[bool, str]:
        """Restore one file. Return whether that failed, and in a worker process also the text that it printed."""
        captured_output = io.StringIO()
        with ExitStack() as redirections:
            if self.context.job.workers != 1:
                redirections.enter_context(redirect_stdout(captured_output))
                redirections.enter_context(redirect_stderr(captured_output))
            try:
                with wrap_user_errors():
                    self._restore_pair(*pair)
            except (InputError, ArithmeticError, PermissionError, FileNotFoundError) as error:
                print_message(f"{pair[0].name} failed: {error}")
                return True, captured_output.getvalue()
        return False, captured_output.getvalue()

    def _restore_pair(self, input_path: Path, output_path: Path) -> None:
        job = self.context.job
        input_signature = compute_file_signature(input_path)
        if self._is_finished(input_path, output_path):  # a worker of a killed run can outlive its parent
            return

        def record_output(path: Path, temporary_path: Path) -> None:
            if not matches_signature(input_path, input_signature):
                raise InputError(f"{input_path} changed during its restoration; repeat the command")
            self.log.record_output(
                path, temporary_path, input_name=input_path.name, input=input_signature, settings=self.settings_hash
            )

        paths = list_output_paths(output_path, job.uncertainty)
        overwrite = job.overwrite or any(self._is_up_to_date(path, input_path) for path in paths)
        restore_file(self.context, input_path, output_path, overwrite, record_output)

    def _is_finished(self, input_path: Path, output_path: Path) -> bool:
        if self._get_in_place_settings_hash(input_path, output_path):
            return True  # the original no longer exists, whatever the settings were
        paths = list_output_paths(output_path, self.context.job.uncertainty)
        return all(self._is_up_to_date(path, input_path) for path in paths)

    def _get_in_place_settings_hash(self, input_path: Path, output_path: Path) -> str | None:
        """Return the settings hash of the result that has replaced `input_path`, or `None` if that is an original."""
        is_same_file = output_path.exists() and output_path.samefile(input_path)
        record = self.log.find_output_record(output_path) if is_same_file else None
        return None if record is None else record["settings"]

    def _is_up_to_date(self, path: Path, input_path: Path) -> bool:
        """Return True if `path` was written with the current settings from the current content of `input_path`."""
        record = self.log.find_output_record(path)
        if record is None or record["settings"] != self.settings_hash:
            return False
        return matches_signature(input_path, record["input"])


def _list_setting_files(job: RestoreJob) -> list[Path]:
    """Return the files that the settings name, such as a kernel, a mask, weights, a method file or a plugin."""
    values = [value for group in (job.task, job.noise, job.method, job.prior, job.solver) for value in group.values()]
    values += job.plugins if isinstance(job.plugins, list) else [job.plugins]
    paths = [os.path.expanduser(value) for value in values if isinstance(value, str)]
    return [Path(path).resolve() for path in paths if os.path.isfile(path)]


def _list_input_files(context: RestoreContext, directory: Path, setting_files: list[Path]) -> list[Path]:
    """Return the files that the task can read. A kernel, mask or pattern file among them is not an input."""
    has_array_input = context.task.has_array_input
    paths, skipped_count = list_images(directory, ARRAY_SUFFIXES if has_array_input else IMAGE_SUFFIXES)
    if skipped_count:
        print_message(f"Skipped {skipped_count} file(s) that are not {'arrays' if has_array_input else 'images'}.")
    input_paths = []
    for path in paths:
        if path.resolve() in setting_files:
            print_message(f"Skipped {path.name}, which a setting names.")
        else:
            input_paths.append(path)
    return input_paths


def _is_in_place(input_paths: list[Path], output_directory: Path) -> bool:
    """Return True if an input, or the target of a linked input, is in `output_directory`."""
    directories = {directory for path in input_paths for directory in (path.parent, path.resolve().parent)}
    return output_directory.exists() and any(map(output_directory.samefile, directories))


def _validate_error_map_paths(output_paths: dict[Path, Path]) -> None:
    """Raise InputError if the error map of one input has the name of another, which it would replace in place."""
    inputs_by_name = {path.name.lower(): path for path in output_paths}
    for input_path, output_path in output_paths.items():
        if other := inputs_by_name.get(get_error_map_path(output_path).name.lower()):
            raise InputError(f"the input {other} has the name of the error map of {input_path.name}; move or rename it")


def _select_shard(pairs: list[FilePair], share: str | None) -> list[FilePair]:
    """Return every `n`-th pair from the `k`-th, for `share="k/n"`."""
    if share is None:
        return pairs
    match = re.fullmatch(r"(\d+)/(\d+)", share)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"share must be k/n with 1 <= k <= n, such as share=2/4, not {share!r}")
    return pairs[int(match[1]) - 1 :: int(match[2])]
