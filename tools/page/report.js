// Draws the report from the data that tools/html.c puts into the page. Users' text only ever becomes
// textContent, or is drawn on a canvas.
"use strict";

const ROW_HEIGHT = 22;
const MOST_LEVELS = 14;
const PAGE_ROWS = 200;

const $ = (selector) => document.querySelector(selector);

function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function button(text, onClick) {
  const made = element("button", text);
  made.addEventListener("click", onClick);
  return made;
}

function objectsOf([keys, ...rows]) {
  return rows.map((row) => {
    const object = {};
    keys.forEach((key, i) => (object[key] = row[i]));
    return object;
  });
}

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
  return `${unit === 0 || value >= 99.95 ? Math.round(value) : value.toPrecision(3)} ${units[unit]}`;
}

const duration = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const count = (number) => number.toLocaleString("en-US");
const rate = (perSecond) => `${count(Number((perSecond / 1e9).toPrecision(3)))} GB/s`;

// The rows come as a tree, written out. The root stands for the whole run.
function linkRegions(rows) {
  const root = { name: "all", children: [], depth: -1, total: 0, device: 0 };
  const open = [root];
  for (const row of rows) {
    row.parent = open[row.depth];
    row.children = [];
    row.parent.children.push(row);
    open[row.depth + 1] = row;
  }
  for (const row of root.children) {
    root.total += row.total;
    root.device += row.device ?? 0;
  }
  return root;
}

function pathOf(region) {
  const names = [];
  for (let at = region; at.parent; at = at.parent) names.push(at.name);
  return names.reverse().join(" / ");
}

function showHead(data) {
  document.title = $("#title").textContent = `Ferry profile: ${data.title}`;
  const facts = [
    data.origin,
    data.wall && `${duration(data.wall)} of wall time`,
    data.ranks > 1 && `means over ${count(data.ranks)} ranks; transfers are their sums`,
    data.device ? `device times on ${data.device}` : "host times only: --device-time adds the device's",
    data.peakRate && `peak ${rate(data.peakRate)}, by a large copy`,
  ];
  $("#facts").textContent = facts.filter(Boolean).join(" · ");
  $("#step").textContent = data.step;
  $("#step").hidden = !data.step;
  $("#notes").textContent = data.notes;
}

function showFindings(findings, doubt) {
  const list = $("#findings ol");
  if (!findings.some((finding) => finding.isProblem))
    list.append(element("li", doubt ? `Ferry could not tell. ${doubt}` : "No problem found."));
  for (const finding of findings) {
    const item = element("li", "", finding.isProblem ? "problem" : "");
    const head = element("p", "", "head");
    const time = finding.time === null ? "" : `${finding.before}${duration(finding.time)}${finding.after}`;
    if (finding.site) head.append(element("code", finding.site));
    head.append(element("strong", finding.title), element("span", time));
    item.append(head, element("p", `${finding.evidence} ${finding.fix}`));
    list.append(item);
  }
}

const KINDS = [
  { colour: "--kernel", title: "kernels", tags: /^ferry\.kernel/ },
  { colour: "--copy", title: "copies", tags: /^ferry\.copy/ },
  { colour: "--wait", title: "waits and messages", tags: /^ferry\.(sync|comm)/ },
  { colour: "--other", title: "solvers, allocation, compilation", tags: /^ferry(\.|$)/ },
  { colour: "--own", title: "the program's regions", tags: /^/ },
];

// Boxes narrower than a pixel are left out, so the work depends on the canvas and not on the profile.
function layOut(top, measure, width) {
  const boxes = [];
  const place = (region, x, span, level) => {
    const scale = span / Math.max(region[measure], region.children.reduce((sum, child) => sum + child[measure], 0));
    for (const child of region.children) {
      const childSpan = child[measure] * scale;
      if (childSpan >= 1) {
        boxes.push({ region: child, x, span: childSpan, level });
        if (level + 1 < MOST_LEVELS) place(child, x, childSpan, level + 1);
      }
      x += childSpan;
    }
  };
  if (top.parent && top[measure]) boxes.push({ region: top, x: 0, span: width, level: 0 });
  if (top[measure]) place(top, 0, width, boxes.length);
  return boxes;
}

function drawBoxes(canvas, boxes, measure) {
  const height = ROW_HEIGHT * (1 + boxes.reduce((deepest, box) => Math.max(deepest, box.level), 0));
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;
  for (const { region, x, span, level } of boxes) {
    pen.save();
    pen.beginPath();
    pen.rect(x, level * ROW_HEIGHT, Math.max(span - 1, 1), ROW_HEIGHT - 1);
    pen.fillStyle = style.getPropertyValue(KINDS.find((kind) => kind.tags.test(region.tag)).colour);
    pen.fill();
    if (span > 28) {
      pen.clip();
      pen.fillStyle = style.getPropertyValue("--ink");
      const name = region.name.replace(/^ferry\.(kernel|copy)\./, "").slice(0, 200);
      pen.fillText(`${name}  ${duration(region[measure])}`, x + 5, level * ROW_HEIGHT + 15);
    }
    pen.restore();
  }
}

function showTip(event, region) {
  const tip = $("#tip");
  tip.hidden = !region;
  if (!region) return;
  const lines = [
    pathOf(region),
    `${count(region.calls)} calls; host ${duration(region.total)}, of which its own ${duration(region.self)}`,
    region.device !== null && `device ${duration(region.device)}${region.rate ? `, ${rate(region.rate)}` : ""}`,
    region.site,
  ];
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

function showChart(root) {
  const charts = [
    { figure: $("#host"), measure: "total", title: "Host" },
    { figure: $("#device"), measure: "device", title: "Device" },
  ];
  let top = root;
  const draw = () => {
    const trail = [];
    for (let at = top; at; at = at.parent) trail.unshift(at);
    $("#trail").replaceChildren(...trail.flatMap((at) => [" / ", button(at.name, () => zoom(at))]).slice(1));
    for (const chart of charts) {
      const canvas = chart.figure.querySelector("canvas");
      chart.figure.querySelector("figcaption").textContent = `${chart.title}: ${duration(top[chart.measure] ?? 0)}`;
      chart.boxes = layOut(top, chart.measure, canvas.clientWidth);
      drawBoxes(canvas, chart.boxes, chart.measure);
    }
  };
  const zoom = (region) => {
    top = region;
    draw();
  };
  for (const chart of charts) {
    const canvas = chart.figure.querySelector("canvas");
    const regionAt = ({ offsetX, offsetY }) =>
      chart.boxes.find(
        (box) => box.level === Math.floor(offsetY / ROW_HEIGHT) && offsetX >= box.x && offsetX < box.x + box.span,
      )?.region;
    canvas.addEventListener("mousemove", (event) => showTip(event, regionAt(event)));
    canvas.addEventListener("mouseleave", (event) => showTip(event, null));
    canvas.addEventListener("click", (event) => zoom(regionAt(event) === top ? top.parent : (regionAt(event) ?? top)));
  }
  for (const kind of KINDS) {
    const item = element("li", kind.title);
    item.prepend(element("i"));
    item.firstChild.style.background = `var(${kind.colour})`;
    $("#legend").append(item);
  }
  $("#chart").hidden = root.children.length === 0;
  $("#device").hidden = !root.device;
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}

function cellOf(row, column, isTree) {
  const value = row[column.key];
  if (column.format) {
    const cell = element("td", value === null ? "" : column.format(value), column.bar ? "number bar" : "number");
    if (column.bar) cell.style.setProperty("--share", `${(100 * value) / column.most}%`);
    return cell;
  }
  const cell = element("td", row.parent && column.key === "name" && !isTree ? pathOf(row) : value, "text");
  cell.title = cell.textContent;
  if (row.parent && column.key === "name" && isTree) cell.style.paddingLeft = `${10 + 14 * Math.min(row.depth, 20)}px`;
  return cell;
}

// A column without a format is text. One that no row fills is left out. A third click undoes the sorting.
function showTable(section, rows, allColumns) {
  section.hidden = rows.length === 0;
  const columns = allColumns.filter(({ key }) => rows.some((row) => row[key] !== null && row[key] !== ""));
  for (const column of columns) column.most = rows.reduce((most, row) => Math.max(most, row[column.key]), 1);
  const filter = Object.assign(element("input"), { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const table = element("table");
  const head = table.createTHead().insertRow();
  const body = table.createTBody();
  let sorted = rows;
  let limit = PAGE_ROWS;
  const more = button("", () => fill((limit += 5 * PAGE_ROWS)));

  const fill = () => {
    const texts = columns.filter((column) => !column.format);
    const part = filter.value.toLowerCase();
    const matching = part ? sorted.filter((row) => texts.some(({ key }) => row[key].toLowerCase().includes(part))) : sorted;
    body.replaceChildren();
    for (const row of matching.slice(0, limit))
      body.insertRow().append(...columns.map((column) => cellOf(row, column, matching === rows)));
    more.hidden = matching.length <= limit;
    more.textContent = `Show more of the other ${count(matching.length - limit)}`;
  };
  const sortBy = (cell, { key, format }) => {
    const orders = format ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = orders[orders.indexOf(cell.ariaSort) + 1] ?? null;
    for (const other of head.cells) other.ariaSort = other === cell ? order : null;
    const sign = order === "ascending" ? 1 : -1;
    sorted = order ? [...rows].sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key]))) : rows;
    fill();
  };

  for (const column of columns) {
    const cell = head.appendChild(element("th", "", column.format ? "number" : ""));
    cell.append(button(column.title, () => sortBy(cell, column)));
  }
  filter.addEventListener("input", fill);
  filter.hidden = rows.length < 20;
  const scroll = element("div", "", "scroll");
  scroll.append(table);
  section.append(filter, scroll, more);
  fill();
}

function main() {
  const data = JSON.parse($("#data").textContent);
  const regions = objectsOf(data.regions);
  const column = (key, title, format, bar) => ({ key, title, format, bar });
  showHead(data);
  showFindings(objectsOf(data.findings), data.doubt);
  showChart(linkRegions(regions));
  showTable($("#regions"), regions, [
    column("name", "Region"),
    column("calls", "Calls", count),
    column("iterations", "Iterations a solve", count),
    column("total", "Host", duration, true),
    column("self", "Host, self", duration),
    column("min", "Least of a rank", duration),
    column("max", "Most", duration),
    column("slowest", "Slowest rank", String),
    column("device", "Device", duration, true),
    column("rate", "Rate", rate),
    column("peak", "Device memory's peak", size, true),
    column("site", "Site"),
  ]);
  const transfers = objectsOf(data.transfers);
  if (transfers.some((row) => row.modelled !== null))
    $("#transfers").append(element("p", `Modelled costs are not measured. They assume ${data.model}.`, "hint"));
  showTable($("#transfers"), transfers, [
    column("kind", "Kind"),
    column("count", "Count", count, true),
    column("bytes", "Bytes", size, true),
    column("cost", "Cost", duration, true),
    column("modelled", "Modelled cost", duration, true),
    column("waited", "Waited", duration),
    column("reason", "Reason"),
    column("region", "Region"),
    column("site", "Site"),
  ]);
  showTable($("#activities"), objectsOf(data.activities), [
    column("name", "Name"),
    column("kind", "Kind"),
    column("count", "Count", count),
    column("total", "Total", duration, true),
    column("min", "Min", duration),
    column("max", "Max", duration),
    column("whole", "Whole name"),
  ]);
}

main();
