// The viewer inside React, with its state read and its visitor moved. It opens `../tour`, which `enfilade pack` writes.

import "enfilade-viewer";
import type { EnfiladeViewer } from "enfilade-viewer";
import { type JSX, StrictMode, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "enfilade-viewer": HTMLAttributes<EnfiladeViewer> & RefAttributes<EnfiladeViewer> & { src: string };
    }
  }
}

function Tour({ src }: { src: string }): JSX.Element {
  const viewer = useRef<EnfiladeViewer>(null);
  const [space, setSpace] = useState<string>();
  useEffect(() => {
    const element = viewer.current;
    const update = (): void => setSpace(element?.state?.space);
    element?.addEventListener("viewer:overlay", update);
    return () => element?.removeEventListener("viewer:overlay", update);
  }, []);
  return (
    <>
      <p>
        {space ? `You are in ${space}. ` : "Opening. "}
        <button type="button" onClick={() => viewer.current?.run([{ walk: 2.5 }])}>
          Walk ahead
        </button>
      </p>
      <enfilade-viewer ref={viewer} src={src} />
    </>
  );
}

createRoot(document.querySelector("main") ?? document.body).render(
  <StrictMode>
    <Tour src="../tour/" />
  </StrictMode>,
);
