(() => {
  const text = document.getElementById('text');
  const gutter = text.previousElementSibling;
  const outcome = document.getElementById('outcome');
  const number = () => {
    gutter.textContent = text.value.split('\n').map((_, index) => index + 1).join('\n');
  };
  number();
  text.addEventListener('scroll', () => { gutter.scrollTop = text.scrollTop; });
  if (!outcome) return;

  // Apply must never stand beside the difference of another text.
  let sent;
  text.addEventListener('input', () => {
    number();
    if (outcome.querySelector('button')) outcome.replaceChildren();
  });
  text.form.addEventListener('htmx:beforeRequest', () => { sent = text.value; });
  outcome.addEventListener('htmx:afterSwap', () => {
    if (sent !== text.value) return outcome.replaceChildren();
    const line = /^Line (\d+)/.exec(outcome.querySelector('[role=alert] strong')?.textContent ?? '');
    if (line) select(Number(line[1]));
  });

  function select(line) {
    const lines = text.value.split('\n');
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    text.focus();
    text.setSelectionRange(start, start + (lines[line - 1] ?? '').length);
    text.scrollTop = (line - 5) * parseFloat(getComputedStyle(text).lineHeight);
  }
})();
