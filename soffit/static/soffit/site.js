// Behaviour that any page may ask for.

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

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

// A page restored by the back button would show results from before the latest changes.
addEventListener("pageshow", (event) => event.persisted && location.reload());
