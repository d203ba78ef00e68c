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

// The map, the worklist and the dashboard hand their filters on to each other.
function carryFilters() {
  if (!document.querySelector("form.filters .chip")) return;
  const filters = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name, value]) => value && !["bbox", "sort", "page"].includes(name)));
  for (const link of document.querySelectorAll("a[data-takes-filters]")) link.search = filters;
}
carryFilters();
addEventListener("filters-changed", carryFilters);
