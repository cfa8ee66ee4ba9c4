
// Filtering and paging. Every row is in the page from the start, and only its visibility changes.

// Short enough to scroll past, so that the sections below a long list are still found.
const FINDINGS_PAGE = 20;
const PROMPTS_PAGE = 10;
const TABLE_PAGE = 6;

class PagedList {
  constructor(section, rows, page) {
    this.rows = rows;
    this.matching = rows;
    this.page = page;
    this.limit = page;
    this.button = section.querySelector(".more");
    this.button?.addEventListener("click", () => this.show(this.limit * 2));
  }

  filter(accepts) {
    this.matching = this.rows.filter(accepts);
    this.show(this.page);
  }

  // Keeps up to `most` more rows on the first page, in their places.
  pin(accepts, most) {
    const first = new Set([...this.rows.slice(0, this.page), ...this.rows.filter(accepts).slice(0, most)]);
    this.matching = [...first, ...this.rows.filter((row) => !first.has(row))];
    this.show(first.size);
  }

  show(limit) {
    this.limit = limit;
    const positions = new Map(this.matching.map((row, position) => [row, position]));
    for (const row of this.rows) {
      row.hidden = !positions.has(row);
      // Unlike a row that is filtered out, a row on a later page is still printed.
      row.classList.toggle("later", positions.get(row) >= limit);
    }
    if (!this.button) return;
    const rest = this.matching.length - limit;
    this.button.hidden = rest <= 0;
    this.button.textContent = `Show ${WHOLE.format(Math.min(rest, limit))} more${rest > limit ? ` of ${WHOLE.format(rest)}` : ""}`;
  }

  reveal(row) {
    const position = this.matching.indexOf(row);
    if (position >= this.limit) this.show(position + 1);
  }
}

const findingList = new PagedList(byId("findings"), findingRows, FINDINGS_PAGE);
const promptList = new PagedList(byId("prompts"), promptCards, PROMPTS_PAGE);
const promptTable = promptRows.length ? new PagedList(byId("inventory"), promptRows, TABLE_PAGE) : null;
const filterForm = byId("filters");
const findingPaths = findingRows.map((row) =>
  [...row.querySelectorAll(".path")].map((place) => place.textContent.toLowerCase()),
);

function applyFilters() {
  const { rule, severity, path, notes } = Object.fromEntries(new FormData(filterForm));
  const wanted = path.trim().toLowerCase();
  findingList.filter(
    (row, index) =>
      (notes || severity === "note" || !("quiet" in row.dataset)) &&
      (!rule || row.dataset.rule === rule) &&
      (!severity || row.dataset.severity === severity) &&
      findingPaths[index].some((place) => place.includes(wanted)),
  );
  const shown = findingList.matching.length;
  const all = count(findingRows.length, "finding");
  byId("matches").textContent = shown === findingRows.length ? `${all}.` : `${WHOLE.format(shown)} of ${all}.`;
}

function revealTarget(hash) {
  const row = byId(hash.slice(1));
  if (!row) return;
  if (findingRows.includes(row)) {
    if (row.hidden) {
      filterForm.reset();
      if ("quiet" in row.dataset) filterForm.elements.notes.checked = true;
      applyFilters();
    }
    row.open = true;
  }
  findingList.reveal(row);
  promptList.reveal(row);
  row.scrollIntoView();
}

document.documentElement.classList.add("live");
promptList.show(PROMPTS_PAGE);
// A small prompt with a finding matters more than a large one with none.
promptTable?.pin((row) => row.querySelector("a.error, a.warning"), TABLE_PAGE);
if (filterForm) {
  filterForm.addEventListener("input", applyFilters);
  applyFilters();
}
addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", ({ target }) => revealTarget(target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => revealTarget(location.hash));
revealTarget(location.hash);

// Paper cannot be clicked: the findings on the screen are printed with their trails, and later ones as a row each.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = findingList.matching.slice(0, findingList.limit).filter((row) => !row.open);
  for (const row of openedForPrint) row.open = true;
});
addEventListener("afterprint", () => {
  for (const row of openedForPrint) row.open = false;
});
