// Every page and form works without this file.

// A phone stops a hidden tab's refresh, and last night's page must not pass for this morning's.
const loadedAt = Date.now();
document.addEventListener("visibilitychange", () => {
  const isStale = Date.now() - loadedAt > 60_000;
  if (!document.hidden && isStale && document.querySelector("meta[http-equiv=refresh]")) location.reload();
});

// The node would refuse a large photo too, but only after a long upload.
document.querySelector("[data-most-mb]")?.addEventListener("change", ({ target }) => {
  const { mostMb, tooLarge } = target.dataset;
  const isTooLarge = target.files[0]?.size > mostMb * 1e6;
  target.setCustomValidity(isTooLarge ? tooLarge : "");
  target.reportValidity();
});

// A node whose clock is not set dates an entry by the phone's.
document.addEventListener("formdata", ({ formData }) => {
  if (formData.has("entry")) formData.set("phone_time_s", Math.floor(Date.now() / 1000));
});

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

// A new node takes its time zone from the phone that sets it up.
const zone = document.querySelector("input[name=timezone]");
if (zone) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
