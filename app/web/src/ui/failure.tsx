// Says why the world cannot be shown, and offers to try again.

import type { JSX } from "preact";
import { ActionButtons, type PanelProps } from "./controls.js";

const DENIED = "E602";

export function Failure({ viewer, translate }: PanelProps): JSX.Element {
  const { failure } = viewer;
  const prompt = viewer.view?.prompts.find((prompt) => prompt.isFailure) ?? {
    rubric: `${translate("page-failed")} · ${failure?.code}`,
    title: translate(`problem-${failure?.code}`) || translate("page-failed"),
    detail: failure?.message,
    choices: [],
  };
  const retry = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    viewer.typedToken = new FormData(event.currentTarget).get("token")?.toString().trim() || viewer.typedToken;
    viewer.open();
  };
  return (
    <div class="failure">
      <form class="panel" part="panel error" role="alert" onSubmit={retry}>
        {prompt.rubric && <small>{prompt.rubric}</small>}
        <h2>{prompt.title}</h2>
        {prompt.detail && <p>{prompt.detail}</p>}
        {failure?.code === DENIED && (
          <input
            name="token"
            autocomplete="off"
            aria-label={translate("page-token")}
            placeholder={translate("page-token")}
          />
        )}
        <div class="choices">
          <ActionButtons viewer={viewer} buttons={prompt.choices} />
          {prompt.choices.length === 0 && (
            <button type="submit" part="button">
              {translate("try-again")}
            </button>
          )}
          {viewer.hasDroppedFiles && (
            <button type="button" part="button" onClick={() => viewer.openFiles(new Map())}>
              {translate("close")}
            </button>
          )}
        </div>
      </form>
    </div>
  );
}
