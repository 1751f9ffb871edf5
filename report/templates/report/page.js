"use strict";
const byId = (id) => document.getElementById(id);
const ROW = parseInt(getComputedStyle(document.documentElement).getPropertyValue("--row"));

// Strings become text nodes, so nothing from a trace is ever parsed as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A list of any length, of which only the rows in view exist. Returns the function that fills it.
function virtualList(view) {
  const rows = view.appendChild(element("div", "rows"));
  let items = [], draw;
  function update() {
    const first = Math.max(0, Math.floor(view.scrollTop / ROW) - 10);
    rows.style.paddingTop = first * ROW + "px";
    rows.replaceChildren(...items.slice(first, first + 60).map(draw));
  }
  view.addEventListener("scroll", update);
  return (newItems, newDraw, centre = 0) => {
    [items, draw] = [newItems, newDraw];
    rows.replaceChildren();
    Object.assign(rows.style, { height: items.length * ROW + "px", paddingTop: 0 });
    view.scrollTop = centre * ROW - view.clientHeight / 2;
    update();
  };
}

const KEYWORDS = "(?:__)?(?:kernel|global|local|constant|private)|if|else|for|while|do|return|break|continue|switch|case" +
  "|const|static|inline|struct|typedef|void|bool|unsigned|size_t|(?:u?char|u?short|u?int|u?long|half|float|double)\\d*";
const TOKENS = new RegExp("(?<comment>//.*|/\\*.*?(?:\\*/|$))|(?<directive>^\\s*#\\s*\\w+)" +
  `|(?<literal>"(?:\\\\.|[^"\\\\])*"?|\\b\\d[\\w.]*)|(?<keyword>\\b(?:${KEYWORDS})\\b)`, "g");
const LONGEST_COLOURED = 2000;

// The lines of a text, each knowing whether it starts inside a comment.
function linesOf(text) {
  let inComment = false;
  return text.split("\n").map((line, index) => {
    const row = { line, number: index + 1, inComment };
    const comments = ((inComment ? "/*" : "") + line).match(/\/\/.*|"(?:\\.|[^"\\])*"?|\/\*.*?(?:\*\/|$)/g) ?? [""];
    inComment = comments.at(-1).startsWith("/*") && !comments.at(-1).slice(2).endsWith("*/");
    return row;
  });
}

function coloured(line, inComment) {
  if (line.length > LONGEST_COLOURED) return [line];
  const opening = inComment ? "/*" : "", text = opening + line, parts = [];
  let done = opening.length;
  for (const match of text.matchAll(TOKENS)) {
    const start = Math.max(match.index, done), end = match.index + match[0].length;
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    parts.push(text.slice(done, start), element("span", kind, text.slice(start, end)));
    done = end;
  }
  return [...parts, text.slice(done)];
}

function sourceRow({ line, number, inComment, mark, isMessage }) {
  const gutter = element("span", "gutter", isMessage ? "" : number);
  if (!mark) return element("div", "row", gutter, element("span", "", ...coloured(line, inComment)));
  const [start, end] = mark.span, before = line.slice(0, start);
  const content = isMessage
    ? element("span", "message", `${before.length < 60 ? before.replace(/\S/g, " ") : ""}↑ ${mark.severity}: ${mark.message}`)
    : element("span", "", ...coloured(before, inComment), element("mark", "", line.slice(start, end)), ...coloured(line.slice(end)));
  return element("div", "row " + mark.severity, gutter, content);
}

function setUpSources({ texts, builds }) {
  if (!builds.length) return;
  const show = virtualList(byId("source-lines")), choice = byId("source-build");
  const errorsIn = (file) => file.marks.filter((mark) => mark.severity === "error").length;
  function showFile(file, button) {
    for (const other of button.parentNode.children) other.className = other === button ? "chosen" : "";
    const lines = linesOf(texts[file.text]);
    const rows = lines.flatMap((row) => {
      const marks = file.marks.filter((mark) => mark.line + 1 === row.number);
      return [{ ...row, mark: marks[0] }, ...marks.map((mark) => ({ ...row, mark, isMessage: true }))];
    });
    byId("source-lines").style.setProperty("--digits", String(lines.length).length);
    show(rows, sourceRow, file.marks.length && rows.findIndex((row) => row.mark === file.marks[0]));
  }
  function showBuild() {
    const { files } = builds[choice.selectedIndex];
    const buttons = files.map((file) => {
      const badge = errorsIn(file) ? element("span", "tag bad", errorsIn(file)) : "";
      const button = element("button", "", element("span", "", file.name.split(/[\\/]/).at(-1)), badge);
      return Object.assign(button, { title: file.name, onclick: () => showFile(file, button) });
    });
    byId("source-files").replaceChildren(...buttons);
    const first = buttons[Math.max(0, files.findIndex(errorsIn))];
    first.click();
    first.parentNode.scrollTop = first.offsetTop - buttons[0].offsetTop - 10 * ROW;
  }
  choice.append(...builds.map((build) => new Option(`Build at call ${build.call}${build.failed ? ", failed" : ""}`)));
  choice.hidden = builds.length === 1;
  choice.addEventListener("change", showBuild);
  showBuild();
}

// Whether a text holds every word in a search box, in any case.
function matcher(box) {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

function setUpDevices() {
  const search = byId("device-search"), differences = byId("device-differences");
  if (!search) return;
  function filter() {
    const matches = matcher(search), onlyDifferences = differences?.checked && !search.value;
    for (const row of document.querySelectorAll(".answers tbody tr")) {
      row.hidden = !matches(row.textContent) || (onlyDifferences && !row.classList.contains("differs"));
    }
  }
  for (const control of [search, differences]) control?.addEventListener("input", filter);
  filter();
}

function setUpCalls(data) {
  const calls = data.map(([number, thread, took, line, failed]) => ({ number, thread, took, line, failed }));
  const show = virtualList(byId("call-lines")), search = byId("call-search"), errors = byId("call-errors");
  byId("call-lines").style.setProperty("--digits", String(calls.findLast((call) => call.number)?.number ?? 0).length);
  function filter(chosen) {
    const matches = matcher(search);
    const found = calls.filter((call) => (call.failed || !errors.checked) && matches(`${call.number} ${call.thread} ${call.line}`));
    const draw = ({ number, thread, took, line, failed }) => element("div",
      "row " + (failed ? "bad" : !number ? "remark" : number === chosen ? "chosen" : ""),
      ...[number || "", thread, took].map((text) => element("span", "gutter", text)), element("span", "", line));
    const count = found.filter((call) => call.number).length;
    byId("call-count").textContent = `${count.toLocaleString("en")} ${count === 1 ? "call" : "calls"}`;
    show(found, draw, Math.max(0, found.findIndex((call) => call.number === chosen)));
  }
  for (const control of [search, errors]) control.addEventListener("input", () => filter());
  for (const link of document.querySelectorAll("[data-call]")) {
    link.addEventListener("click", () => {
      [search.value, errors.checked] = ["", false];
      filter(Number(link.dataset.call));
    });
  }
  filter(Number(byId("calls").dataset.failure));
}

setUpSources(JSON.parse(byId("source-data").textContent));
setUpDevices();
setUpCalls(JSON.parse(byId("call-data").textContent));
