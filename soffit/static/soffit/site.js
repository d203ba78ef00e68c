// Behaviour that any page may ask for.

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

// A double click must not post twice.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

// The server's today is in UTC, which is often not the inspector's.
for (const input of document.querySelectorAll("input[data-today]:not([value])")) {
  const now = new Date();
  input.valueAsDate = new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()));
}

// A refresh that is answered by the sign-in page must not be pasted into this one.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).searchParams.has("next")) {
    event.preventDefault();
    location.reload();
  }
});

// A filter's menu closes when something else is clicked.
document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.chip[open]")) menu.open = menu.contains(target);
});
for (const form of document.querySelectorAll("form[data-submit-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
}

// The year slider filters by nothing at its left end.
for (const label of document.querySelectorAll("label.years")) {
  const [output, slider, field] = label.children;
  label.htmlFor = slider.id = "year-slider";
  slider.addEventListener("input", () => {
    field.value = slider.value === slider.min ? "" : slider.value;
    slider.ariaValueText = output.value = field.value || "any year, or none";
    label.closest(".chip").classList.toggle("chosen", !!field.value);
  });
}
for (const all of document.querySelectorAll("input[data-ticks]")) {
  all.addEventListener("change", () => all.form.querySelectorAll(`[name=${all.dataset.ticks}]`).forEach((box) => (box.checked = all.checked)));
}
document.querySelector("[data-print]")?.addEventListener("click", () => print());

// The map, the worklist and the dashboard hand their filters on to each other.
function carryFilters() {
  if (!document.querySelector("form.filters .chip")) return;
  const filters = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name, value]) => value && !["bbox", "sort", "page"].includes(name)));
  for (const link of document.querySelectorAll("a[data-takes-filters]")) link.search = filters;
}
carryFilters();
addEventListener("filters-changed", carryFilters);

// A critical finding reaches an engineer on whatever page is open.
const alerts = document.getElementById("alerts");
async function showAlerts() {
  const answer = await fetch(alerts.dataset.url).catch(() => null);
  const html = answer?.ok && !answer.redirected && (await answer.text());
  if (html === false || html === undefined || html === showAlerts.last) return;
  alerts.innerHTML = showAlerts.last = html;
  for (const form of alerts.querySelectorAll("form")) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "csrfmiddlewaretoken", value: document.body.dataset.csrf }));
  }
  dispatchEvent(new Event("resize")); // A map must notice that it has less room.
}
if (alerts) {
  showAlerts();
  setInterval(showAlerts, 15_000);
  addEventListener("alerts-changed", showAlerts);
}
