"""A photo in, a verdict out."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
from leafwatch.vision.frames import SHORTEST_LEAF, Check, Scan, first_pixels, scan_region, summarise
from leafwatch.vision.lesions import visible_lesion_pct
from leafwatch.vision.locate import find_sheet, thumbnail
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.preprocess import Patch, find_patches
from leafwatch.vision.quality import has_plain_rim, is_background, is_grey, picture_problem
from leafwatch.vision.second_look import LARGE_NETWORK, LargeNetwork, check_suspects

_WHOLE_PHOTO = ScanSettings()
_MIRROR_BELOW = 0.9
# To decode more pixels than these, the memory of the large network is needed.
_HUGE_JPEG, _HUGE_OTHER = 13_000_000, 8_400_000


class Examination(NamedTuple):
    verdict: Verdict
    patches: list[Patch]
    """The leaves or tiles, unless the photo was scanned."""
    scans: Sequence[Scan] = ()


class LeafClassifier:
    """Several threads may judge with one classifier at once."""

    def __init__(
        self, model: str | Path, threads: int = 1, providers: Sequence[str] = CPU, large: Path = LARGE_NETWORK
    ) -> None:
        cv2.setNumThreads(1)  # the pictures are too small to gain from more
        loaded = load_model(model, LeafManifest, threads, providers)
        self.manifest, self.graph = loaded.manifest, loaded.graph
        glance = self.manifest.glance
        self._glancing = self.manifest.model_copy(update=dict(glance)) if glance else None
        self.large = LargeNetwork(large, threads, providers)
        self.provider = loaded.graph.providers[0]

    def judge(self, photo: bytes | Decoder, scan: ScanSettings = _WHOLE_PHOTO) -> Verdict:
        """A bad photo gets a verdict that says so. DeviceError if memory ran out."""
        return self.examine(photo, scan)[0]

    def examine(
        self, photo: bytes | Decoder, scan: ScanSettings = _WHOLE_PHOTO
    ) -> tuple[Verdict, list[Patch]]:
        """The verdict, and what it was based on."""
        return self.inspect(photo, scan)[:2]

    def inspect(
        self, photo: bytes | Decoder, scan: ScanSettings, is_thorough: bool = False, is_scene: bool = False
    ) -> Examination:
        """If it `is_thorough`, every symptom gets a second look. A scene is never taken for picked leaves."""
        try:
            decoder = Decoder.of(photo)
            if math.prod(decoder.size) > (_HUGE_JPEG if decoder.image.format == "JPEG" else _HUGE_OTHER):
                self.large.free()
            if self.manifest.input == "frame":
                seen = self._examine_frame(decoder, scan, is_thorough, is_scene)
            else:
                seen = self._examine_patches(decoder, scan, is_thorough)
        except UnreadableError as error:
            return Examination(Verdict(status="unreadable", cause=error.reason), [])
        step = next_step(self.manifest, seen.verdict, is_on_sheet=any(patch.sheet for patch in seen.patches))
        return seen._replace(verdict=seen.verdict.model_copy(update={"next_step": step})) if step else seen

    def _check(self, is_thorough: bool) -> Check:
        return partial(check_suspects, self.large, self.manifest, is_thorough)

    def _examine_frame(
        self, decoder: Decoder, scan: ScanSettings, is_thorough: bool, is_scene: bool
    ) -> Examination:
        """Picked leaves are judged one by one. Anything else is scanned."""
        manifest, regions = self.manifest, scan.regions or (WHOLE_PHOTO,)

        def scanned() -> Examination:
            check = self._check(is_thorough)
            scans = [scan_region(self.graph, manifest, decoder, each, check, is_scene) for each in regions]
            return Examination(frame_verdict(manifest, scans), [], scans)

        if is_scene or not all(find_sheet(thumbnail(first_pixels(decoder, region))) for region in regions):
            return scanned()
        patches = find_patches(decoder, manifest.framing, scan.model_copy(update={"tiles": 1}))
        findings = [self._judge_patch(manifest, patch, scan, is_thorough) for patch in patches]
        if not findings[0].label or any(each.cause == TOO_FAR for each in findings):
            return scanned()
        verdict = combine(manifest, findings, are_tiles=False)
        # Blurred foliage can pass for a sheet. On a real one, a scan must not clear the refused leaves.
        if not verdict.symptoms and 2 * sum(each.label is None for each in findings) > len(findings):
            whole = scanned()
            if (whole.verdict.status, whole.verdict.label) != ("ok", manifest.healthy):
                return whole
        return Examination(verdict, patches)

    def _examine_patches(self, decoder: Decoder, scan: ScanSettings, is_thorough: bool) -> Examination:
        if not is_thorough and (glanced := self._glance(decoder, scan)):
            return glanced
        patches = find_patches(decoder, self.manifest.framing, scan)
        findings = [self._judge_patch(self.manifest, patch, scan, is_thorough) for patch in patches]
        if scan.tiles == 1:
            return Examination(combine(self.manifest, findings, are_tiles=False), patches)
        background = sum(
            finding.status != "ok" and is_background(thumbnail(patch.pixels))
            for finding, patch in zip(findings, patches, strict=True)
        )
        return Examination(combine(self.manifest, findings, are_tiles=True, background=background), patches)

    def _glance(self, decoder: Decoder, scan: ScanSettings) -> Examination | None:
        """Only a clear `ok` for a single leaf. Everything else is judged at full size."""
        manifest = self._glancing
        if manifest is None or scan.tiles > 1 or scan.lesion_area:
            return None
        patches = find_patches(decoder, manifest.framing, scan)
        if len(patches) > 1 or (finding := self._judge_patch(manifest, patches[0], scan)).status != "ok":
            return None
        return Examination(combine(manifest, [finding], are_tiles=False), patches)

    def _judge_patch(
        self, manifest: LeafManifest, patch: Patch, scan: ScanSettings, is_thorough: bool = False
    ) -> Finding:
        if patch.problem:
            return Finding(status="poor_image", cause=patch.problem, box=patch.box())
        if patch.view is None:
            return Finding(status="unfamiliar", cause=Reason("no-leaf-on-sheet"), box=patch.box())
        picture = patch.picture()
        if manifest.input == "frame":
            cells = Cells.of(self.graph, picture)
            seen = frame_verdict(manifest, [summarise([(cells, SHORTEST_LEAF)], self._check(is_thorough))])
            status, label, confidence, cause = seen.status, seen.label, seen.confidence, seen.cause
        else:
            label, confidence, novelty = self._answer(manifest, picture, scan.tiles > 1, is_thorough)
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
        self, manifest: LeafManifest, picture: Pixels, is_tile: bool, is_thorough: bool = False
    ) -> tuple[str, float, list[float]]:
        """The best class, its confidence, and the novelty.

        A doubtful picture is also seen in its mirrors, and then by the large network.
        """
        answer = self.graph.run(model_input(manifest.input, picture))
        scores, novelty = answer["scores"][0], answer["novelty"][0].tolist()
        label, confidence = best_class(manifest, scores.tolist())
        is_unfamiliar = check_limits(manifest, label, confidence, novelty)[0] == "unfamiliar"
        if is_unfamiliar or manifest.input != "pixels" or manifest is self._glancing:
            return label, confidence, novelty
        # One view can clear a high bar by luck, so it must clear it by a margin.
        if confidence < max(_MIRROR_BELOW, 1 - 0.4 * (1 - manifest.trust.min_confidence[label])):
            others = [
                self.graph.run({"pixels": each[None]})["scores"][0] for each in _mirrors(picture, is_tile)
            ]
            scores = np.mean([scores, *others], axis=0)
            label, confidence = best_class(manifest, scores.tolist())
        limits = manifest.second_look
        is_needed = limits and (confidence < limits.most or (is_thorough and label != manifest.healthy))
        if is_needed and limits and limits.head and self.large.fits(limits.head):
            second = manifest.trust.temperature * limits.head.logits(self.large.embedding(picture))
            label, confidence = best_class(manifest, (scores + limits.share * (second - scores)).tolist())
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
