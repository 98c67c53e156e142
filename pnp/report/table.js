// Return the sort key of a cell: its number, the midpoint of its interval, 0 for the best method's gap, or NaN for text.
function parseCellValue(cell) {
  const text = cell.textContent;
  if (text === "winner" || text === "best") return 0;
  const bounds = text.replaceAll("inf", "Infinity").split(" to ").map(parseFloat);
  return bounds.reduce((sum, bound) => sum + bound) / bounds.length;
}

// The first click on a header sorts the best row first, or text alphabetically. Each further click reverses the order.
function enableSorting(table) {
  const headers = [...[...table.tHead.rows].at(-1).cells], body = table.tBodies[0];
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const rows = [...body.rows], getValue = row => parseCellValue(row.cells[column]), getText = row => row.cells[column].textContent;
    const isText = !column || rows.every(row => isNaN(getValue(row)));
    const bestRow = rows.find(row => row.cells[column].matches(".best")) ?? rows.find(row => row.matches(".best-row"));
    const isLowerBetter = header.textContent === "seconds" || (bestRow && !rows.some(row => getValue(row) < getValue(bestRow)));
    const isAscending = header.ariaSort ? header.ariaSort === "descending" : isText || isLowerBetter;
    const direction = isAscending ? 1 : -1;
    const compareRows = isText
      ? (a, b) => direction * getText(a).localeCompare(getText(b))
      : (a, b) => isNaN(getValue(a)) - isNaN(getValue(b)) || direction * (getValue(a) - getValue(b));
    body.append(...rows.sort(compareRows));
    headers.forEach(other => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  }));
}

// A table that overflows the page scrolls horizontally. A phone shows no scroll bar, so there each row becomes a card.
function enableResponsiveLayout(table) {
  function updateLayout() {
    table.classList.remove("cards", "scrolling");
    table.classList.toggle(matchMedia("(max-width: 600px)").matches ? "cards" : "scrolling", table.offsetWidth > table.parentElement.clientWidth);
  }
  addEventListener("resize", updateLayout);
  updateLayout();
}

// Resolve to true if `text` was copied to the clipboard.
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Some browsers deny the Clipboard API to file: URLs, but still copy a selection.
    const textArea = appendHtmlElement(document.body, "textarea", {value: text});
    textArea.style.position = "fixed";
    textArea.style.top = 0;
    textArea.select();
    const isCopied = document.execCommand("copy");
    textArea.remove();
    return isCopied;
  }
}

// `textBySuffix` holds the serialized table for each file suffix.
function enableExport(toolbar, textBySuffix) {
  toolbar.addEventListener("click", async ({target: {dataset: {copy, save}}}) => {
    if (copy) {
      const isCopied = await copyText(textBySuffix[copy]);
      toolbar.querySelector("[role=status]").textContent = isCopied ? "Copied." : "The browser denied clipboard access; save the file instead.";
    } else if (save) {
      const href = URL.createObjectURL(new Blob([textBySuffix[save]], {type: "application/octet-stream"}));
      Object.assign(document.createElement("a"), {href, download: `table.${save}`}).click();
    }
  });
}
