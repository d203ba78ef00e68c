/** A typed length for the API, which reads a bare number as metric. The box's `data-unit` says what it is. */
export function withUnit(input) {
  const typed = input.value.trim();
  return input.dataset.unit && /[\d.,]$/.test(typed) ? `${typed} ${input.dataset.unit}` : typed;
}
