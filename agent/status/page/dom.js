// Makes elements, and puts them on the page without disturbing what its reader is doing. Text from
// logs only ever becomes text nodes.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {...(Node | string)} children */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** A key lets `show` know an item again when others have come, gone or moved.
 * @param {string} key @param {HTMLElement} node */
export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

/** Text with a button that copies it. @param {string} text */
export function copyable(text) {
  const button = element("button", "copy", "Copy");
  button.setAttribute("aria-label", `Copy ${text}`);
  return element("span", "copyable", element("code", "", text), button);
}

// navigator.clipboard would need HTTPS, which most agents do not have.
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element) || !target.matches(".copy")) return;
  getSelection()?.selectAllChildren(/** @type {Element} */ (target.previousElementSibling));
  document.execCommand("copy");
});

/** @param {Node} node */
function isSelected(node) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

/** Makes `old` look like `fresh`, but leaves selected text as it is. @param {ChildNode} old @param {ChildNode} fresh */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName) {
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    const children = [...fresh.childNodes];
    children.forEach((child, i) => (old.childNodes[i] ? patch(old.childNodes[i], child) : old.append(child)));
    for (const extra of [...old.childNodes].slice(children.length)) extra.remove();
  } else if (!isSelected(old)) {
    old.replaceWith(fresh);
  }
}

/** Brings a list of keyed items up to date. Moving one would end a selection or the focus in it, so
 * while there is either, the items keep their order.
 * @param {string} id @param {HTMLElement[]} items */
export function show(id, items) {
  const list = byId(id);
  const keepsOrder = isSelected(list) || list.contains(document.activeElement);
  const keyOf = (/** @type {Element} */ item) => item.getAttribute("data-key");
  const shown = new Map([...list.children].map((item) => [keyOf(item), item]));
  const wanted = new Set(items.map(keyOf));
  for (const [key, item] of shown) if (!wanted.has(key) && !isSelected(item)) item.remove();
  items.forEach((item, i) => {
    const old = shown.get(keyOf(item));
    if (old) patch(old, item);
    if (!keepsOrder && list.children[i] !== old) list.insertBefore(old ?? item, list.children[i] ?? null);
    else if (!old) list.append(item);
  });
}

/** @param {string} id @param {string} text */
export function showText(id, text) {
  if (byId(id).textContent !== text && !isSelected(byId(id))) byId(id).textContent = text;
}
