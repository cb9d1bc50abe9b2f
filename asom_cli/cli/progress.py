"""The terminal display of a run's progress and stage statuses."""

import logging

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from asom_cli.cli.console import escape_text, print_stdout


class ProgressDisplay:
    """Shows one progress bar on standard error, if that is a terminal, and prints a line per finished step."""

    def __init__(self, quiet: bool, show_stages: bool = True) -> None:
        self.quiet, self.show_stages = quiet, show_stages
        # Downloads log their retry delays as warnings, which reach standard error even if it is not a terminal.
        logging.getLogger("asom_cli").setLevel(logging.ERROR if quiet else logging.NOTSET)
        console = Console(stderr=True)
        self.progress_bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=quiet or not console.is_terminal,
        )

    def report_progress(self, description: str, completed: int, total: int | None) -> None:
        self._update_bar(description, completed, total, f"{completed}/{total}" if total else "")

    def report_download(self, file_name: str, completed: int, total: int | None) -> None:
        self._update_bar(escape_text(file_name).plain, completed, total, decimal(completed))

    def report_stage(self, stage: str, status: str) -> None:
        self.clear_progress()
        if self.show_stages and not self.quiet:
            print_stdout(f"  {stage:<9}{status}")

    def clear_progress(self) -> None:
        for task_id in self.progress_bar.task_ids:
            self.progress_bar.remove_task(task_id)
        if self.progress_bar.live.is_started:
            self.progress_bar.stop()

    def _update_bar(self, description: str, completed: int, total: int | None, count_text: str) -> None:
        if [task.description for task in self.progress_bar.tasks] != [description]:
            self.clear_progress()
            self.progress_bar.add_task(description, total=total, count=count_text)
            self.progress_bar.start()
        self.progress_bar.update(self.progress_bar.task_ids[0], completed=completed, count=count_text)
