// The largest distance from the divider at which a press drags it, in CSS pixels. Touch is less precise than a mouse.
const HIT_TOLERANCE = {mouse: 12, pen: 12, touch: 24};

// Translate pointer, wheel and keyboard events on `canvas` into calls to `view`, which has getDividerPosition(),
// isZoomed(), moveDivider(x), panBy(dx, dy) and zoomBy(log2Factor, anchor). Positions are fractions of the canvas size.
function attachGestures(canvas, view) {
  const pointers = new Map(), center = {x: 0.5, y: 0.5};
  let isDraggingDivider = false;

  function getPosition(event) {
    const box = canvas.getBoundingClientRect();
    return {x: (event.clientX - box.left) / box.width, y: (event.clientY - box.top) / box.height};
  }

  // An image that is not zoomed cannot be panned, so every drag on it moves the divider.
  function hitsDivider(event) {
    const distance = Math.abs(getPosition(event).x - view.getDividerPosition()) * canvas.clientWidth;
    return !view.isZoomed() || distance <= (HIT_TOLERANCE[event.pointerType] ?? HIT_TOLERANCE.mouse);
  }

  // One pointer has moved `from` one position `to` another, while the second is at `fixed`.
  function applyPinch(from, to, fixed) {
    const getDistance = point => Math.hypot((point.x - fixed.x) * canvas.clientWidth, (point.y - fixed.y) * canvas.clientHeight);
    view.panBy((to.x - from.x) / 2, (to.y - from.y) / 2);
    if (getDistance(from) && getDistance(to)) {
      view.zoomBy(Math.log2(getDistance(to) / getDistance(from)), {x: (to.x + fixed.x) / 2, y: (to.y + fixed.y) / 2});
    }
  }

  canvas.addEventListener("pointerdown", event => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, getPosition(event));
    isDraggingDivider = pointers.size === 1 && hitsDivider(event);
  });
  canvas.addEventListener("pointermove", event => {
    const from = pointers.get(event.pointerId), to = getPosition(event);
    if (!from) {
      canvas.style.cursor = hitsDivider(event) ? "ew-resize" : "grab";
      return;
    }
    pointers.set(event.pointerId, to);
    const fixed = [...pointers.values()].find(point => point !== to);
    if (fixed) applyPinch(from, to, fixed);
    else if (isDraggingDivider) view.moveDivider(to.x);
    else view.panBy(to.x - from.x, to.y - from.y);
  });
  for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, event => pointers.delete(event.pointerId));

  canvas.addEventListener("wheel", event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    view.zoomBy(-0.3 * Math.sign(event.deltaY), getPosition(event));
  }, {passive: false});

  const keyHandlers = {
    ArrowLeft: () => view.panBy(0.1, 0),
    ArrowRight: () => view.panBy(-0.1, 0),
    ArrowUp: () => view.panBy(0, 0.1),
    ArrowDown: () => view.panBy(0, -0.1),
    "+": () => view.zoomBy(0.5, center),
    "=": () => view.zoomBy(0.5, center),
    "-": () => view.zoomBy(-0.5, center),
    0: () => view.zoomBy(-Infinity, center),
    "[": () => view.moveDivider(view.getDividerPosition() - 0.05),
    "]": () => view.moveDivider(view.getDividerPosition() + 0.05),
  };
  canvas.addEventListener("keydown", event => {
    const isBrowserShortcut = event.metaKey || event.ctrlKey !== event.altKey;  // Ctrl with Alt is AltGr, which types [ and ]
    if (isBrowserShortcut || !keyHandlers[event.key]) return;
    event.preventDefault();
    keyHandlers[event.key]();
  });
}
