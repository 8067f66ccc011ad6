"""A photo in, a verdict out."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from leafwatch.base.reason import Reason
from leafwatch.inference.manifest import Tensors
from leafwatch.inference.runtime import CPU, load_model
from leafwatch.records.scan import WHOLE_PHOTO, ScanSettings
from leafwatch.records.verdict import DISEASED, Finding, Verdict
from leafwatch.vision.advice import next_step
from leafwatch.vision.cells import Cells
from leafwatch.vision.decode import Decoder, Pixels, UnreadableError
from leafwatch.vision.features import leaf_features
from leafwatch.vision.findings import GREY, best_class, check_limits, combine
from leafwatch.vision.frame_verdict import TOO_FAR, frame_verdict
from leafwatch.vision.frames import SHORTEST_LEAF, first_pixels, scan_region, summarise
from leafwatch.vision.lesions import visible_lesion_pct
from leafwatch.vision.locate import find_sheet, thumbnail
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.preprocess import Patch, find_patches
from leafwatch.vision.quality import has_plain_rim, is_background, is_grey, picture_problem

_WHOLE_PHOTO = ScanSettings()
_MIRROR_BELOW = 0.9


class LeafClassifier:
    """Several threads may judge with one classifier at once."""

    def __init__(self, model: str | Path, threads: int = 1, providers: Sequence[str] = CPU) -> None:
        cv2.setNumThreads(1)  # the pictures are too small to gain from more
        loaded = load_model(model, LeafManifest, threads, providers)
        self.manifest, self._graph = loaded.manifest, loaded.graph
        glance = self.manifest.glance
        self._glancing = self.manifest.model_copy(update=dict(glance)) if glance else None
        self.provider = loaded.graph.providers[0]

    def judge(self, photo: bytes | Decoder, scan: ScanSettings = _WHOLE_PHOTO) -> Verdict:
        """A bad photo gets a verdict that says so. DeviceError if memory ran out."""
        return self.examine(photo, scan)[0]

    def examine(
        self, photo: bytes | Decoder, scan: ScanSettings = _WHOLE_PHOTO
    ) -> tuple[Verdict, list[Patch]]:
        """The verdict, and what it was based on."""
        try:
            examine = self._examine_frame if self.manifest.input == "frame" else self._examine_patches
            verdict, patches = examine(Decoder.of(photo), scan)
        except UnreadableError as error:
            return Verdict(status="unreadable", cause=error.reason), []
        step = next_step(self.manifest, verdict, is_on_sheet=any(patch.sheet for patch in patches))
        return verdict.model_copy(update={"next_step": step}) if step else verdict, patches

    def _examine_frame(self, decoder: Decoder, scan: ScanSettings) -> tuple[Verdict, list[Patch]]:
        """Picked leaves are judged one by one. Anything else is scanned, and has no patches."""
        manifest, regions = self.manifest, scan.regions or (WHOLE_PHOTO,)

        def scanned() -> Verdict:
            return frame_verdict(
                manifest, [scan_region(self._graph, manifest, decoder, each) for each in regions]
            )

        if not all(find_sheet(thumbnail(first_pixels(decoder, region))) for region in regions):
            return scanned(), []
        patches = find_patches(decoder, manifest.framing, scan.model_copy(update={"tiles": 1}))
        findings = [self._judge_patch(manifest, patch, scan) for patch in patches]
        if not findings[0].label or any(each.cause == TOO_FAR for each in findings):
            return scanned(), []
        verdict = combine(manifest, findings, are_tiles=False)
        # Blurred foliage can pass for a sheet. On a real one, a scan must not clear the refused leaves.
        if not verdict.symptoms and 2 * sum(each.label is None for each in findings) > len(findings):
            whole = scanned()
            if (whole.status, whole.label) != ("ok", manifest.healthy):
                return whole, []
        return verdict, patches

    def _examine_patches(self, decoder: Decoder, scan: ScanSettings) -> tuple[Verdict, list[Patch]]:
        if glanced := self._glance(decoder, scan):
            return glanced
        patches = find_patches(decoder, self.manifest.framing, scan)
        findings = [self._judge_patch(self.manifest, patch, scan) for patch in patches]
        if scan.tiles == 1:
            return combine(self.manifest, findings, are_tiles=False), patches
        background = sum(
            finding.status != "ok" and is_background(thumbnail(patch.pixels))
            for finding, patch in zip(findings, patches, strict=True)
        )
        return combine(self.manifest, findings, are_tiles=True, background=background), patches

    def _glance(self, decoder: Decoder, scan: ScanSettings) -> tuple[Verdict, list[Patch]] | None:
        """Only a clear `ok` for a single leaf. Everything else is judged at full size."""
        manifest = self._glancing
        if manifest is None or scan.tiles > 1 or scan.lesion_area:
            return None
        patches = find_patches(decoder, manifest.framing, scan)
        if len(patches) > 1 or (finding := self._judge_patch(manifest, patches[0], scan)).status != "ok":
            return None
        return combine(manifest, [finding], are_tiles=False), patches

    def _judge_patch(self, manifest: LeafManifest, patch: Patch, scan: ScanSettings) -> Finding:
        if patch.problem:
            return Finding(status="poor_image", cause=patch.problem, box=patch.box())
        if patch.view is None:
            return Finding(status="unfamiliar", cause=Reason("no-leaf-on-sheet"), box=patch.box())
        picture = patch.picture()
        if manifest.input == "frame":
            seen = frame_verdict(manifest, [summarise([(Cells.of(self._graph, picture), SHORTEST_LEAF)])])
            status, label, confidence, cause = seen.status, seen.label, seen.confidence, seen.cause
        else:
            label, confidence, novelty = self._answer(manifest, picture, is_tile=scan.tiles > 1)
            status, cause = check_limits(manifest, label, confidence, novelty)
        if problem := picture_problem(picture, manifest.trust.min_sharpness):
            status, cause = "poor_image", problem
        elif manifest.trust.needs_colour and is_grey(picture):
            status, cause = "unfamiliar", GREY
        elif (status, label) == ("ok", manifest.healthy) and (doubt := self._doubt_health(manifest, patch)):
            status, cause = "uncertain", doubt
        if label != manifest.healthy and status in ("ok", "uncertain") and not _may_name(manifest, patch):
            label = DISEASED
        measure = scan.lesion_area and not problem
        # An unfamiliar leaf's label means nothing.
        known_as = None if status == "unfamiliar" else label
        is_healthy = (status, label) == ("ok", manifest.healthy)
        return Finding(
            status=status,
            label=label,
            confidence=confidence and round(confidence, 4),
            cause=cause,
            lesion_pct=visible_lesion_pct(patch, known_as, is_healthy) if measure else None,
            box=patch.box(),
        )

    def _doubt_health(self, manifest: LeafManifest, patch: Patch) -> Reason | None:
        if patch.sheet is None and manifest.trust.healthy_needs_sheet:
            return Reason("healthy-needs-sheet")
        if manifest.input == "frame":
            return None
        if _may_be_two_leaves(patch):
            return Reason("leaves-touch")
        labels = (self._answer(manifest, end, is_tile=True)[0] for end in patch.ends())
        return Reason("symptoms-at-one-end") if any(label != manifest.healthy for label in labels) else None

    def _answer(
        self, manifest: LeafManifest, picture: Pixels, is_tile: bool
    ) -> tuple[str, float, list[float]]:
        """The best class, its confidence, and the novelty. A doubtful picture is also seen in its mirrors."""
        answer = self._graph.run(model_input(manifest.input, picture))
        scores, novelty = answer["scores"][0], answer["novelty"][0].tolist()
        label, confidence = best_class(manifest, scores.tolist())
        # One view can clear a high bar by luck, so it must clear it by a margin.
        enough = max(_MIRROR_BELOW, 1 - 0.4 * (1 - manifest.trust.min_confidence[label]))
        if confidence >= enough or manifest.input != "pixels" or manifest is self._glancing:
            return label, confidence, novelty
        if check_limits(manifest, label, confidence, novelty)[0] != "unfamiliar":
            mirrors = _mirrors(picture, is_tile)
            others = [self._graph.run({"pixels": each[None]})["scores"][0] for each in mirrors]
            label, confidence = best_class(manifest, np.mean([scores, *others], axis=0).tolist())
        return label, confidence, novelty


def _may_be_two_leaves(patch: Patch) -> bool:
    outline = patch.view.outline if patch.view else None
    return patch.sheet is not None and outline is not None and patch.sheet.has_waist(outline)


def _may_name(manifest: LeafManifest, patch: Patch) -> bool:
    """On the plant, a model of picked leaves sees symptoms well, but often mistakes which they are."""
    trust = manifest.trust
    needs_sheet = trust.healthy_needs_sheet if trust.names_need_sheet is None else trust.names_need_sheet
    return not needs_sheet or patch.sheet is not None or has_plain_rim(thumbnail(patch.pixels))


def _mirrors(picture: Pixels, is_tile: bool) -> list[Pixels]:
    """Three; and for a square, the four that lie on their side. A scan has too many tiles to afford those."""
    mirrors: list[Pixels] = [np.asarray(cv2.flip(picture, axis)) for axis in (0, 1, -1)]
    if picture.shape[0] == picture.shape[1] and not is_tile:
        mirrors += [np.asarray(cv2.transpose(each)) for each in (picture, *mirrors)]
    return mirrors


def model_input(kind: str, picture: Pixels) -> Tensors:
    return {kind: leaf_features(picture)[None]} if kind == "features" else {"pixels": picture[None]}
