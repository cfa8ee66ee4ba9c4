
// Every amount on the page, worked out again whenever the traffic changes.

// The opening list is for a reader with a minute: it stops once it covers most of the cost.
const MOST = 0.8;
const MIN_FIXES = 3;
const MAX_FIXES = 5;

const byId = (id) => document.getElementById(id);
const terms = JSON.parse(byId("terms").textContent);
const findingRows = [...document.querySelectorAll(".finding")];
const promptCards = [...document.querySelectorAll(".prompt")];
const promptRows = [...document.querySelectorAll("#inventory .row")];
const trafficForm = byId("traffic");
// Only the fields that the reader has changed replace a prompt's own traffic.
let edits = {};

const numberIn = (input) => (input.value === "" ? null : input.valueAsNumber);

// A prompt's traffic, and the name of the pool whose requests a day it shares.
function trafficOf(index) {
  const prompt = terms.prompts[index];
  const traffic = { ...prompt.traffic, ...edits, pool: prompt.pool };
  if (prompt.has_own_rate) traffic.requests_per_day = prompt.traffic.requests_per_day;
  const own = promptCards[index].querySelector(".rate");
  if (own) {
    own.placeholder = traffic.requests_per_day ?? "unknown";
    if (own.validity.valid && own.value !== "") return { ...traffic, requests_per_day: numberIn(own), pool: index };
  }
  return traffic;
}

// As in report/totals.py: the prompts of a pool share its requests, so a month charges only the dearest.
class Amount {
  per1k = 0;
  isBound = true;
  assumesHistory = false;
  // The month of each prompt that is charged, by its traffic.
  months = new Map();

  get atLeast() {
    return this.per1k > 0 && this.isBound && this.month !== null;
  }

  get month() {
    const pools = new Map();
    for (const [{ pool }, month] of this.months) {
      if (month !== null) pools.set(pool, Math.max(pools.get(pool) ?? 0, month));
    }
    return pools.size ? [...pools.values()].reduce((sum, month) => sum + month) : null;
  }

  add(loss, traffic, atLeast) {
    const per1k = usdPer1kRequests(loss, traffic);
    const month = usdPerMonth(per1k, traffic);
    const assumesHistory = loss.history && traffic.history_tokens === null;
    this.per1k += per1k;
    this.months.set(traffic, month === null ? null : (this.months.get(traffic) ?? 0) + month);
    this.isBound &&= atLeast && !assumesHistory;
    this.assumesHistory ||= assumesHistory && per1k > 0;
    return this;
  }

  showIn(parent) {
    const [figure, unit] = parent.querySelector(".amount").children;
    figure.textContent = usd(this.month ?? this.per1k);
    figure.classList.toggle("bound", this.atLeast);
    unit.textContent = this.month === null ? "per 1,000 requests" : "a month";
    if (this.months.size > 1) unit.append(`${this.month === null ? " to each of" : " in"} ${this.months.size} prompts`);
  }
}

function showFinding(finding, row, traffic) {
  const amount = new Amount().add(finding.loss, traffic, finding.at_least);
  amount.showIn(row);
  let price = `${amount.atLeast ? "at least " : ""}${usd(amount.per1k)} per 1,000 requests`;
  if (amount.month) price += ` (${usd(amount.month)} a month)`;
  if (amount.assumesHistory) {
    const history = usdPer1kRequests({ ...finding.loss, tokens: 1000, history: false }, traffic);
    price += `, at ${usd(history)} for each 1,000 tokens of history`;
  }
  row.querySelector(".price").textContent = price;
  // The reason for a price of zero no longer holds once the reader's traffic gives it one.
  row.querySelector(".reason")?.toggleAttribute("hidden", finding.was_free && amount.per1k > 0);
  return amount;
}

function showTotal(total, losing, isShared) {
  const known = losing.filter((amount) => amount.month !== null).length;
  const per1k = `for 1,000 requests to ${losing.length === 1 ? "" : "each of "}${count(losing.length, "prompt")}`;
  const notes = [];
  if (total.month !== null && losing.length) notes.push(`${usd(total.per1k)} ${per1k}.`);
  if (total.month === null && losing.length) notes.push("Enter the requests a day for a monthly figure.");
  else if (known < losing.length) {
    notes.push(`The month leaves out ${count(losing.length - known, "prompt")} whose traffic is unknown.`);
  }
  if (isShared) notes.push("The month is less unless all requests go to the dearest prompt.");
  if (total.assumesHistory) notes.push(`Lost history is assumed to have ${count(USUAL_HISTORY_TOKENS, "token")}.`);
  const upTo = terms.may_be_more ? "" : "up to";
  byId("bound").textContent = isShared ? upTo : total.atLeast ? "at least" : "";
  const [figure, unit] = [byId("total"), byId("unit")];
  figure.textContent = losing.length ? usd(total.month ?? total.per1k) : figure.dataset.costless;
  unit.textContent = !losing.length ? unit.dataset.costless : total.month === null ? per1k : "a month";
  byId("total-note").textContent = notes.join(" ");
}

// `charges` has what the total charges to each finding, and `prices` what each would cost alone.
function showFixes(total, charges, prices) {
  const size = (amount) => (total.month === null ? amount.per1k : (amount.month ?? 0));
  const dearestFirst = (amounts) =>
    [...amounts].filter(([, amount]) => size(amount) > 0).sort((a, b) => size(b[1]) - size(a[1]));
  const ranked = dearestFirst(charges);
  // Findings in prompts that share their traffic add up to more than the total, so shares are of their sum.
  const whole = ranked.reduce((sum, [, amount]) => sum + size(amount), 0);
  const items = [];
  let covered = 0;
  for (const [index, amount] of ranked.slice(0, MAX_FIXES)) {
    if (covered >= MOST && items.length >= MIN_FIXES) break;
    const share = size(amount) / whole;
    covered += share;
    items.push(fixItem(findingRows[index], amount, share));
  }
  const percent = items.length === ranked.length ? "all" : `${Math.min(99, Math.round(covered * 100))}%`;
  // The total charges a token to one finding, but it stays lost until every finding that loses it is fixed.
  const isBehind = ([index]) => !ranked.some(([other]) => other === index) && findingRows[index].dataset.severity !== "note";
  const behind = items.length ? dearestFirst(prices).filter(isBehind).slice(0, MAX_FIXES - items.length) : [];
  const [one, many] = behind.length ? ["The first", "The first"] : ["This finding", "These"];
  const subject = items.length === 1 ? `${one} accounts` : `${many} ${items.length} findings account`;
  const rest = behind.length ? " The others lose the same tokens, or those of another route, so they need fixing too." : "";
  items.push(...behind.map(([index, amount]) => fixItem(findingRows[index], amount, Math.min(size(amount) / whole, 1))));
  byId("fixes").hidden = !items.length;
  byId("fix-list").replaceChildren(...items);
  byId("fixes-note").textContent = `${subject} for ${percent} of the avoidable cost.${rest}`;
}

function fixItem(row, amount, share) {
  const item = byId("fix").content.firstElementChild.cloneNode(true);
  for (const part of [".advice", ".message", ".where"]) {
    item.querySelector(part).append(...row.querySelector(part).cloneNode(true).childNodes);
  }
  item.querySelector("a").href = `#${row.id}`;
  item.querySelector(".share i").style.width = `${share * 100}%`;
  amount.showIn(item);
  return item;
}

function reprice() {
  const traffics = terms.prompts.map((_, index) => trafficOf(index));
  const total = new Amount();
  const charges = new Map();
  const losing = [];
  const sharers = new Map();
  for (const { pool } of traffics) sharers.set(pool, (sharers.get(pool) ?? 0) + 1);
  let isShared = false;
  terms.prompts.forEach(({ losses, routes }, index) => {
    const traffic = traffics[index];
    const amount = new Amount();
    for (const loss of dearestRoute(losses, traffic)) {
      if (!charges.has(loss.finding)) charges.set(loss.finding, new Amount());
      for (const sum of [amount, total, charges.get(loss.finding)]) {
        sum.add(loss, traffic, terms.findings[loss.finding].at_least && routes <= 1);
      }
    }
    for (const place of [promptCards[index], promptRows[index]]) {
      amount.showIn(place);
      // A zero would speak for the unseen parts of the prompt too.
      place.querySelector(".amount").hidden = !amount.per1k;
    }
    if (amount.per1k) losing.push(amount);
    isShared ||= amount.month > 0 && sharers.get(traffic.pool) > 1;
  });
  const prices = new Map();
  terms.findings.forEach((finding, index) => {
    if (!finding.loss || finding.prompt === null) return;
    prices.set(index, showFinding(finding, findingRows[index], traffics[finding.prompt]));
  });
  showTotal(total, losing, isShared);
  showFixes(total, charges, prices);
}

function showProblem() {
  const invalid = trafficForm.querySelector("input:invalid");
  byId("traffic-problem").textContent = invalid ? `${invalid.validationMessage} The last valid value is used.` : "";
}

if (trafficForm) {
  trafficForm.addEventListener("input", ({ target }) => {
    if (target.validity.valid) edits[target.name] = numberIn(target);
    showProblem();
    reprice();
  });
  trafficForm.addEventListener("reset", () => {
    edits = {};
    for (const input of document.querySelectorAll(".rate")) input.value = "";
    byId("traffic-problem").textContent = "";
    reprice();
  });
  byId("prompts").addEventListener("input", reprice);
  reprice();
}
