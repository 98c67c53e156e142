const clampValue = (value, low, high) => Math.min(Math.max(value, low), high);
const createCanvas = (width, height) => Object.assign(document.createElement("canvas"), {width, height});

// Resolve to a canvas that holds the image at `url`.
async function decodeImage(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  const canvas = createCanvas(image.width, image.height);
  canvas.getContext("2d", {willReadFrequently: true}).drawImage(image, 0, 0);
  return canvas;
}

// Return a canvas of the absolute difference between two canvases, averaged over the channels. The colormap is that of
// .colorbar: black at 0, then red and yellow, and white at `maxError`, for intensities in [0, 1].
function renderErrorMap(estimate, reference, maxError) {
  const {width, height} = estimate, readPixels = canvas => canvas.getContext("2d").getImageData(0, 0, width, height);
  const errorMap = readPixels(estimate), a = errorMap.data, b = readPixels(reference).data;
  for (let i = 0; i < a.length; i += 4) {
    const scaledError = (Math.abs(a[i] - b[i]) + Math.abs(a[i + 1] - b[i + 1]) + Math.abs(a[i + 2] - b[i + 2])) / maxError;
    a[i] = scaledError;
    a[i + 1] = scaledError - 255;
    a[i + 2] = scaledError - 510;
  }
  const canvas = createCanvas(width, height);
  canvas.getContext("2d").putImageData(errorMap, 0, 0);
  return canvas;
}

function drawDivider(canvas, x) {
  const context = canvas.getContext("2d"), pixelRatio = canvas.width / canvas.clientWidth;
  context.fillStyle = "#ffd400";
  context.fillRect(x - pixelRatio, 0, 2 * pixelRatio, canvas.height);
  context.beginPath();
  context.arc(x, canvas.height / 2, 9 * pixelRatio, 0, 2 * Math.PI);
  context.fill();
}

// Set up the image viewer and the plots of `section` from its JSON `data`. `sectionIndex` is its key in history.state.
function initializeViewer(section, data, sectionIndex) {
  const findElement = className => section.querySelector("." + className);
  const [caseSelect, leftSelect, rightSelect, maxErrorSelect] = ["case", "left", "right", "max-error"].map(findElement);
  const [zoomSlider, dividerSlider, errorCheckbox, splitView] = ["zoom", "divider", "errors", "split-view"].map(findElement);
  const center = {x: 0.5, y: 0.5}, getVisibleFraction = () => 2 ** -zoomSlider.value;
  let images = [], reference, latestRequestId = 0;

  // Every canvas shows the same viewport, which synchronizes their zoom and pan. Pixels left of `clipLeft` are not changed.
  function drawViewport(canvas, image, clipLeft = 0) {
    const source = errorCheckbox.checked
      ? image.errorMaps[maxErrorSelect.value] ??= renderErrorMap(image.canvas, reference.canvas, +maxErrorSelect.value)
      : image.canvas;
    const context = canvas.getContext("2d"), fraction = getVisibleFraction();
    context.save();
    context.beginPath();
    context.rect(clipLeft, 0, canvas.width, canvas.height);
    context.clip();
    context.imageSmoothingEnabled = source.width * fraction > canvas.width;
    context.drawImage(source, (center.x - fraction / 2) * source.width, (center.y - fraction / 2) * source.height,
      fraction * source.width, fraction * source.height, 0, 0, canvas.width, canvas.height);
    context.restore();
  }

  function drawImages() {
    if (!images.length) return;
    const margin = getVisibleFraction() / 2;
    for (const axis of ["x", "y"]) center[axis] = clampValue(center[axis], margin, 1 - margin);
    const sides = [leftSelect, rightSelect].map(select => images[select.selectedIndex]);
    const dividerX = splitView.width * dividerSlider.value / 100;
    drawViewport(splitView, sides[0]);
    drawViewport(splitView, sides[1], dividerX);
    drawDivider(splitView, dividerX);
    splitView.classList.toggle("zoomed", zoomSlider.value > 0);
    sides.forEach((image, side) => findElement("captions").children[side].textContent = [image.name, image.caption].filter(Boolean).join(": "));
    images.forEach(image => drawViewport(image.thumbnail, image));
    findElement("error-scale").hidden = !errorCheckbox.checked;
    findElement("ticks").children[1].textContent = maxErrorSelect.value / 2;
    findElement("ticks").children[2].textContent = `${maxErrorSelect.value} or more`;
  }

  // The selection is stored in the session history, so that the Back button restores it.
  function saveSelection() {
    const selection = {caseIndex: caseSelect.selectedIndex, sideNames: [leftSelect.value, rightSelect.value]};
    history.replaceState({...history.state, [sectionIndex]: selection}, "");
  }

  function createThumbnail(image, index, aspectRatio) {
    const [figure, label] = ["figure", "b"].map(tag => document.createElement(tag));
    image.thumbnail = createCanvas(280, Math.max(280 * aspectRatio, 1));
    label.textContent = image.name;
    Object.assign(figure, {tabIndex: 0, role: "button"}).append(image.thumbnail, label, image.caption);
    function selectImage(event) {
      event.preventDefault();
      (event.shiftKey ? leftSelect : rightSelect).selectedIndex = index;
      saveSelection();
      drawImages();
    }
    figure.addEventListener("click", selectImage);
    figure.addEventListener("keydown", event => ["Enter", " "].includes(event.key) && selectImage(event));
    return figure;
  }

  function drawPlots() {
    const selectedCase = data.cases[caseSelect.selectedIndex], colorOrder = data.points.map(([name]) => name);
    const points = data.points.map(([name, point]) => [name, [point]]);
    const curves = selectedCase.images.filter(({curve}) => curve.length)
      .map(({name, curve}) => [name, curve.map(([, seconds, psnr]) => [seconds, psnr])]);
    const container = findElement("plots");
    container.replaceChildren();
    drawPlot(container, "Quality against time", "seconds per image", data.scoreLabel, points, colorOrder);
    drawPlot(container, `Convergence on ${selectedCase.name}`, "seconds", "PSNR (dB)", curves, colorOrder, CONVERGENCE_RANGE_DB);
  }

  // Only the selected case is decoded, so that the load time does not grow with the number of cases.
  async function loadSelectedCase(sideNames) {
    const requestId = ++latestRequestId, selectedCase = data.cases[caseSelect.selectedIndex];
    const decodedImages = await Promise.all(selectedCase.images.map(async image => ({...image, errorMaps: {}, canvas: await decodeImage(image.url)})));
    if (requestId !== latestRequestId) return;
    images = decodedImages;
    reference = images.find(image => image.name === "(truth)") ?? images[0];
    findElement("errors-label").textContent = `Difference from ${reference.name}`;
    const estimates = images.filter(image => image.caption), aspectRatio = reference.canvas.height / reference.canvas.width;
    const defaultSides = [estimates[0], estimates.length > 1 ? estimates.at(-1) : reference];
    [leftSelect, rightSelect].forEach((select, side) => {
      const selectedImage = images.find(image => image.name === sideNames[side]) ?? defaultSides[side];
      select.replaceChildren(...images.map(image => new Option(image.name, image.name, false, image === selectedImage)));
    });
    const width = Math.min(1120, 1400 / aspectRatio);
    Object.assign(splitView, {width, height: Math.max(width * aspectRatio, 1)}).style.maxWidth = width / 2 + "px";
    dividerSlider.style.maxWidth = splitView.style.maxWidth;
    findElement("thumbnails").replaceChildren(...images.map((image, index) => createThumbnail(image, index, aspectRatio)));
    drawPlots();
    drawImages();
    saveSelection();
    section.dataset.caseIndex = caseSelect.selectedIndex;
  }

  attachGestures(splitView, {
    getDividerPosition: () => dividerSlider.value / 100,
    isZoomed: () => zoomSlider.value > 0,
    moveDivider(x) {
      dividerSlider.value = 100 * x;
      drawImages();
    },
    panBy(dx, dy) {
      center.x -= dx * getVisibleFraction();
      center.y -= dy * getVisibleFraction();
      drawImages();
    },
    // The image point under `anchor` stays fixed.
    zoomBy(log2Factor, anchor) {
      const previousFraction = getVisibleFraction();
      zoomSlider.value = clampValue(+zoomSlider.value + log2Factor, 0, +zoomSlider.max);
      for (const axis of ["x", "y"]) center[axis] += (anchor[axis] - 0.5) * (previousFraction - getVisibleFraction());
      drawImages();
    },
  });
  caseSelect.addEventListener("change", () => loadSelectedCase([leftSelect.value, rightSelect.value]));
  for (const control of [leftSelect, rightSelect, zoomSlider, errorCheckbox, maxErrorSelect, dividerSlider]) control.addEventListener("input", drawImages);
  for (const select of [leftSelect, rightSelect]) select.addEventListener("change", saveSelection);
  findElement("controls").addEventListener("submit", event => event.preventDefault());
  addEventListener("resize", drawPlots);

  const savedSelection = history.state?.[sectionIndex];
  caseSelect.append(...data.cases.map(({name}) => new Option(name)));
  caseSelect.selectedIndex = savedSelection?.caseIndex < data.cases.length ? savedSelection.caseIndex : 0;
  loadSelectedCase(savedSelection?.sideNames ?? []);
}
