// The labels that are pinned to points of the scene.

import type { JSX } from "preact";
import type { Mark } from "../view.js";
import type { Viewer } from "../viewer.js";
import { cssColour } from "./controls.js";

export function Marks({ viewer, marks }: { viewer: Viewer; marks: Mark[] }): JSX.Element {
  const label = ({ kind, at, opacity, text, colour, action }: Mark, index: number): JSX.Element => {
    const style = { left: `${100 * at[0]}%`, top: `${100 * at[1]}%`, opacity, "--colour": cssColour(colour) };
    const props = { class: `mark ${kind}`, part: `mark ${kind}`, style };
    return action === null ? (
      <div key={index} {...props}>
        {text}
      </div>
    ) : (
      <button key={`${kind}${action}`} type="button" {...props} onClick={() => viewer.inputs.push({ perform: action })}>
        {text}
      </button>
    );
  };
  return <div class="marks">{marks.map(label)}</div>;
}
