// What the admin API sends, for the JSDoc annotations in page/. Lengths are in metres and angles in degrees.

type Point = [x: number, z: number];
type Position = [x: number, y: number, z: number];
type Polygon = Point[];
type Box = { min: Position; max: Position };
type Pose = { position: Position; yaw: number; pitch: number };

interface Overview {
  name: string;
  room: string;
  rooms: { name: string; visitors: number }[];
  nodes: ClusterNode[];
  edits: number;
  main: string;
  layers: LayerStatus[];
  corridors: Corridor[];
  links: { from: string; to: string; type: "seamless" | "portal" }[];
}

interface ClusterNode {
  id: string;
  name: string;
  isSelf: boolean;
  isDraining: boolean;
  differs: boolean;
  sessions: number;
  layers: string[];
}

interface LayerStatus {
  layer: Layer;
  name: string;
  state: "ready" | "loading" | "failed" | "unloaded";
  problem: string | null;
  visitors: number;
}

type Layer = {
  key: string;
  map: string;
  displayName?: string;
  tags?: string[];
  requirements?: string[];
  spawn?: Pose;
  visibilityMode: "listed" | "discovered" | "hidden";
  waypoints?: Waypoint[];
};

type Waypoint = {
  key: string;
  name?: string;
  position: Position;
  radius: number;
  yaw?: number;
  pitch?: number;
  unlockedByDefault: boolean;
  global: boolean;
  requirements?: string[];
};

type Corridor = {
  key: string;
  fromLayer: string;
  toLayer: string;
  entryBox: Box;
  exitBox: Box;
  bidirectional: boolean;
  style: "seamless" | "fade" | "cinematic";
  mirrorPlayers: boolean;
  cooldownMillis: number;
  requirements?: string[];
};

interface Plan {
  min: Point;
  max: Point;
  floors: Polygon[];
  walls: Polygon[];
  connectors: { id: string; outline: Polygon; to: string[] }[];
  spawn: Pose;
}

interface Visitor {
  id: number | string;
  name: string;
  isGuide: boolean;
  layer: string;
  position: Position;
  yaw: number;
  unlocked: string[];
}

interface Actor {
  actor: string;
  level: number;
  queued: number;
  meanMicros: number;
  slowestMicros: number;
  restarts: number;
  behind: number | null;
}

interface AuditEntry {
  id: number;
  at: number;
  by: string;
  action: string;
  subject: string;
  detail: string;
}

/** The page's own: the layer on the plan, and the corridor being edited in its place, if any. */
type Choice = { layer: string; corridor?: string };
