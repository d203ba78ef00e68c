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
