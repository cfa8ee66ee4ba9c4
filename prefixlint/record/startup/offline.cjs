// Under --offline, Node loads this first. Node ignores the proxy variables, so each of its TCP connections is
// turned to the proxy that refuses everything.
const net = require("net");

const { hostname, port } = new URL(process.env.PREFIXLINT_RECORD_OFFLINE);
const allowed = (process.env.PREFIXLINT_RECORD_ALLOWED || "").split(",");
const connect = net.Socket.prototype.connect;

net.Socket.prototype.connect = function (...args) {
  // Node's own callers pass their arguments as one array.
  const [options, callback] = Array.isArray(args[0]) ? args[0] : net._normalizeArgs(args);
  const passes = options.path || allowed.includes(options.host || "localhost");
  return connect.apply(this, passes ? args : [{ host: hostname, port }, callback]);
};
