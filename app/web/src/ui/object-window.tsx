// The window that an object opens: something to read, or a question.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ObjectWindow as Contents } from "../view.js";
import { ActionButtons, type PanelProps, Sheet } from "./controls.js";

export function ObjectWindow({ viewer, translate, window }: PanelProps & { window: Contents }): JSX.Element {
  const { title, text, link, choices, close } = window;
  const [first, ...others] = choices;
  // A real link is never taken for a pop-up, and shows where it goes.
  const follow = (): void => {
    viewer.clickedLink = link ?? undefined;
    viewer.inputs.push({ perform: first?.action ?? 0 });
  };
  const onClose = (): void => viewer.inputs.push({ perform: close.action ?? 0 });
  return (
    <Sheet kind="window" title={title} closeLabel={close.label} viewer={viewer} onClose={onClose}>
      {viewer.pictures.map((picture, index) => (
        <Picture key={index} picture={picture} label={title || translate("page-picture")} />
      ))}
      {text && <p>{text}</p>}
      <div class="choices">
        {link && first && (
          <a href={link} target="_blank" rel="noopener noreferrer" part="button" onClick={follow}>
            {first.label}
          </a>
        )}
        <ActionButtons viewer={viewer} buttons={link ? others : choices} />
      </div>
    </Sheet>
  );
}

function Picture({ picture, label }: { picture: ImageData; label: string }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext("2d")?.putImageData(picture, 0, 0), [picture]);
  return (
    <div role="img" aria-label={label}>
      <canvas ref={canvas} width={picture.width} height={picture.height} />
    </div>
  );
}
