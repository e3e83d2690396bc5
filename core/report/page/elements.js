// Making elements. Strings only ever become text nodes, so nothing from an article can be taken for markup.
"use strict";

/** h("a.wide", {href, onclick, style: {"--colour": c}}, ...children). Children that are null or false are left out. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag || "div"), classes, rest);
}

function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function filled(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Calls `draw` with the element's width, once it has one and whenever that changes. */
function responsive(element, draw) {
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (!element.isConnected) observer.disconnect();
    else if (element.clientWidth !== width) requestAnimationFrame(() => draw((width = element.clientWidth)));
  });
  observer.observe(element);
  return element;
}

const tip = {
  element: document.getElementById("tip"),
  show(event, ...children) {
    const { offsetWidth, offsetHeight, style } = Object.assign(fill(this.element, children), { hidden: false });
    const below = event.clientY + 18;
    style.left = `${Math.max(8, Math.min(event.clientX + 14, innerWidth - offsetWidth - 20))}px`;
    style.top = `${below + offsetHeight < innerHeight ? below : event.clientY - offsetHeight - 12}px`;
  },
  hide() {
    this.element.hidden = true;
  },
  /** The attributes of an element that has a tip. */
  of: (children) => ({ onpointermove: (event) => tip.show(event, children()), onpointerleave: () => tip.hide() }),
};
