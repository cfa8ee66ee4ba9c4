"use strict";
// The formulas of cost/traffic.py, and the rounding of report/wording.py. A browser test holds them together.

const DAY_SECONDS = 86400;
const MONTH_DAYS = 30;
const USUAL_HISTORY_TOKENS = 2000;
const PERIOD_SECONDS = { minute: 60, hour: 3600, day: DAY_SECONDS };

function shareWithin(seconds, requestsPerDay) {
  return -Math.expm1((-requestsPerDay * seconds) / DAY_SECONDS);
}

function missShare(cadence, traffic, ttlSeconds) {
  const rate = traffic.requests_per_day;
  const warm = traffic.within_ttl_share ?? (rate === null ? 1 : shareWithin(ttlSeconds, rate));
  if (cadence === "never") return 0;
  if (cadence === "request") return warm;
  const period = PERIOD_SECONDS[cadence];
  if (!period) return warm / Math.max(traffic.turns_per_conversation, 1);
  if (!rate) return cadence === "minute" ? warm : 0;
  const span = Math.min(ttlSeconds, period);
  const near = shareWithin(span, rate);
  const hits = near - ((near * DAY_SECONDS) / rate - span * (1 - near)) / period;
  const couldHit = shareWithin(ttlSeconds, rate);
  return couldHit ? warm * Math.min(Math.max(1 - hits / couldHit, 0), 1) : 0;
}

function usdPer1kRequests(loss, traffic) {
  const tokens = loss.tokens + (loss.history ? (traffic.history_tokens ?? USUAL_HISTORY_TOKENS) : 0);
  const cadence = loss.changed_share === null ? loss.cadence : "request";
  const share = missShare(cadence, traffic, loss.ttl_seconds) * (loss.changed_share ?? 1);
  const warm = missShare("request", traffic, loss.ttl_seconds);
  const net = warm ? loss.usd_per_token - (loss.usd_per_cold_token * (1 - warm)) / warm : 0;
  return 1000 * share * tokens * Math.max(net, 0);
}

function dearestRoute(losses, traffic) {
  const routes = new Map();
  for (const loss of losses) routes.set(loss.route, [...(routes.get(loss.route) ?? []), loss]);
  const price = (route) => route.reduce((sum, loss) => sum + usdPer1kRequests(loss, traffic), 0);
  return [...routes.values()].reduce((best, route) => (price(route) > price(best) ? route : best), routes.values().next().value ?? []);
}

function usdPerMonth(usdPer1k, traffic) {
  return traffic.requests_per_day === null ? null : (usdPer1k * traffic.requests_per_day * MONTH_DAYS) / 1000;
}

const dollars = (places) =>
  new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", minimumFractionDigits: places });
const CENTS = dollars(2);
const FRACTIONS_OF_A_CENT = dollars(4);
const WHOLE = new Intl.NumberFormat("en-US");

function usd(amount) {
  const exact = Number(amount.toFixed(9));
  if (exact > 0 && exact < 0.0001) return "<$0.0001";
  return (exact > 0 && exact < 0.01 ? FRACTIONS_OF_A_CENT : CENTS).format(exact);
}

function count(number, noun) {
  return `${WHOLE.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}
