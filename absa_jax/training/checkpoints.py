"""Orbax checkpoints, which hold all that resuming needs."""

from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import jax
import orbax.checkpoint as ocp

from absa_jax import devices
from absa_jax.errors import TrainingError
from absa_jax.metrics import headline
from absa_jax.task import Params
from absa_jax.training.step import State

_FEWEST_TO_CHOOSE_BY = 100
"""Opinions in dev. With fewer, a half-trained epoch often scores best by luck."""


@dataclass
class Progress:
    """How far a run has come."""

    best: Params = field(default_factory=dict)
    """The trained parameters of the best epoch so far, if there is one."""
    epochs: list[dict[str, Any]] = field(default_factory=list)
    """The log's entries."""
    losses: list[float] = field(default_factory=list)
    """Those of the current epoch."""

    @property
    def best_epoch(self) -> dict[str, Any]:
        """On a tie the later epoch wins, having trained longer. So it does if dev is tiny."""
        if headline(self.epochs[-1]["dev"]).labels < _FEWEST_TO_CHOOSE_BY:
            return self.epochs[-1]
        return max(reversed(self.epochs), key=lambda entry: headline(entry["dev"]).value)


class Checkpoints:
    """Keeps the latest checkpoint. The one before goes only when the new one is whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._manager = ocp.CheckpointManager(
            self._folder,
            options=ocp.CheckpointManagerOptions(
                preservation_policy=ocp.checkpoint_managers.LatestN(1),
                cleanup_tmp_directories=True,
                # On a processor Orbax reads the arrays in place, so a step would have to copy them.
                enable_async_checkpointing=not devices.is_cpu(),
            ),
            # Weights hardly compress, and trying takes processor time from training.
            item_handlers={
                "arrays": ocp.PyTreeCheckpointHandler(use_compression=False),
                "history": ocp.JsonCheckpointHandler(),
            },
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._manager.close()  # Waits for a save that is under way.

    @property
    def latest_step(self) -> int | None:
        step: int | None = self._manager.latest_step()
        return step

    def save(self, state: State, progress: Progress) -> None:
        self._manager.save(
            int(state.step),
            args=ocp.args.Composite(
                arrays=ocp.args.PyTreeSave({"state": state, "best": progress.best or state.params}),
                history=ocp.args.JsonSave(
                    {"epochs": list(progress.epochs), "losses": list(progress.losses)}
                ),
            ),
        )

    def restore(self, state: State) -> tuple[State, Progress]:
        """The latest checkpoint, in the shapes and on the devices of `state`, which it frees."""
        shapes = jax.tree.map(
            ocp.utils.to_shape_dtype_struct, {"state": state, "best": state.params}
        )
        for array in jax.tree.leaves(state):
            array.delete()
        placement = ocp.checkpoint_utils.construct_restore_args(shapes)
        try:
            stored = self._manager.restore(
                self.latest_step,
                args=ocp.args.Composite(
                    arrays=ocp.args.PyTreeRestore(shapes, restore_args=placement),
                    history=ocp.args.JsonRestore(),
                ),
            )
            arrays = stored["arrays"]
            return arrays["state"], Progress(arrays["best"], **stored["history"])
        except Exception as error:  # Orbax raises plain `Exception` for a failed read.
            damaged = self._folder / str(self.latest_step)
            raise TrainingError(
                f"The checkpoint {damaged} is damaged ({type(error).__name__}). Delete it and "
                "repeat the command, to go on from the one before or from the start."
            ) from None
