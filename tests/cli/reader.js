// Uses the page as a reader does, and leaves what it saw for page.rs, between two control characters.
{
  const visible = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const words = (selector) => visible(selector).map((one) => one.textContent).join("\n");
  const frame = () => [words(".frame h2").split(" ")[0], words(".share")];
  const click = (link) => link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  const press = (key, times) => {
    for (let count = 0; count < times; count++) {
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }
  };

  const seen = { opened: frame() };
  press("ArrowRight", 3);
  Object.assign(seen, { threeRight: frame(), added: words("ins"), removed: words("del") });
  press("ArrowLeft", 1);
  seen.oneLeft = frame();
  click(visible(".chart a")[7]);
  seen.clicked = frame();
  click(visible(".scenarios a")[1]);
  press("ArrowRight", 99);
  seen.endOfAbort = frame();
  click(visible(".rollouts a")[1]);
  Object.assign(seen, { heading: words("h1"), manifest: words("pre"), images: document.images.length });
  seen.requests = performance.getEntriesByType("resource").length;
  document.body.textContent = `\u0002${JSON.stringify(seen)}\u0003`;
}
