## Opening a world

product = Enfilade
stage-fetch = Récupération
stage-decode = Lecture des splats
stage-level = Recherche de la verticale
stage-colliders = Construction des sols et des murs
stage-warmup = Dessin de la première image
stage-ready = Prêt
percent = { $percent } %
drop-here = Déposez-le ici pour le visiter
could-not-open = Ouverture impossible · { $code }
try-again = Réessayer
stay-here = Rester ici
open-another = Ouvrir un autre monde
already-opening = Un autre monde est encore en préparation
cancel = Annuler
open = Ouvrir

## Passages

where-to = Où aller ?
door-loading = « { $place } » se prépare encore
door-failed = Impossible de charger « { $place } »
door-shut = Ce passage est fermé
why-loading = Chargement, { $percent } %
why-failed = Échec : réessayer
why-waypoint = Trouvez d’abord « { $waypoint } » ({ $place })
why-flag = Il faut « { $flag } »
why-cooldown = Patientez un instant, puis entrez de nouveau
why-locked = Vous n’avez pas encore trouvé ce repère
why-unknown = Il ne mène nulle part
waypoint-unlocked = Repère trouvé : { $waypoint }
waypoint-hint = Revenez-y depuis le menu
respawned = Vous avez quitté la capture : retour au départ
paused = En pause. Appuyez sur P pour reprendre.
quarantined = « { $place } » échouait sans cesse et a été fermé
report-is-in = Pour signaler le problème : { $file }
not-saved = Impossible de l’enregistrer pour la prochaine fois

## The menu

menu-paused = En pause
menu-places = Lieux
menu-worlds = Mondes
menu-settings = Réglages
menu-resume = Reprendre
menu-layers = Dans ce monde
menu-waypoints = Repères
you-are-here = Vous êtes ici
locked = Verrouillé
waypoints-left = { $count ->
    [0] Il n’y en a pas ici.
    [one] Il en reste un à trouver.
   *[other] Il en reste { $count } à trouver.
}
menu-address = Chemin ou URL d’une capture, d’un espace ou d’un monde
menu-recent = Mondes récents
menu-demo = L’Enfilade
built-in = Intégré
settings-graphics = Affichage
settings-fov = Champ de vision, en degrés
settings-render-scale = Résolution
settings-pixel-ratio = Densité de pixels maximale
settings-governor = Réduire le détail pour rester fluide
settings-vsync = Synchronisation verticale
settings-reveal = Dévoiler un monde par une vague
settings-controls = Commandes
settings-sensitivity = Sensibilité de la souris
settings-run = Vitesse de course
settings-invert = Inverser l’axe vertical
settings-language = Langue

## Modes, keys and hints. A space parts one key from the next.

mode-walk = Marcher
mode-fly = Voler
mode-orbit = Orbite
panel-adjust = Aplomb et échelle
panel-menu = Menu
panel-help = Aide
key-move = Z Q S D
key-arrows = Flèches
key-click = Clic
key-drag = Glisser
key-right-drag = Clic-droit
key-wheel = Molette
key-shift = Maj
key-space = Espace
key-escape = Échap
hint-turn = tourner
hint-zoom = zoomer
hint-pan = décaler
hint-move = avancer
hint-look = regarder
hint-menu = menu
help-getting-about = Se déplacer
help-move = Se déplacer
help-arrows = Avancer et tourner
help-look = Regarder à la souris
help-run = Courir
help-jump = Sauter, ou monter
help-down = Descendre
help-fly = Voler, ou se poser
help-orbit = Orbite, ou retour
help-spawn = Revenir au départ
help-choose = Faire un choix
help-the-rest = Tout le reste
help-menu = Menu, ou fermer
help-pointer = Libérer la souris
help-help = Cette aide
help-adjust = Corriger l’aplomb et l’échelle
help-pause = Pause
help-debug = Informations de débogage
help-full-screen = Plein écran
help-quit = Quitter
help-note = Les touches vont par position : Z Q S D devient W A S D en QWERTY. Déposez un fichier pour l’ouvrir.

## Ensemble

others-here = { $count ->
    [0] Personne d’autre n’est là
    [one] Une autre personne est là
   *[other] { $count } autres personnes sont là
}
visitor-here = { $name } est là
visitor-gone = { $name } a quitté la visite
guide-tag = { $name } · guide
follow-guide = Suivre le guide
following = Vous suivez { $name }
following-hint = Faites un pas pour arrêter
no-guide = Il n’y a pas de guide à suivre
only-guides-fly = Ici, seul un guide peut voler
point-at-nothing = Il n’y a rien à montrer par là
points-elsewhere = { $name } montre quelque chose dans « { $place } »
chat-hint = Dites quelque chose, ou tapez /help
console-hint = Tapez /help
chat-alone = Personne n’est là pour l’entendre. Une commande commence par /
chat-unsent = Non envoyé : le serveur ne répond plus
chat-too-fast = Non envoyé : attendez un instant
session-lost = Le serveur ne répond plus
session-lost-hint = Nouvel essai en cours. Vous reprendrez à votre dernière position connue
session-over = La visite est terminée
hint-talk = parler
hint-point = montrer
hint-follow = suivre
help-together = Ensemble
help-talk = Parler
help-point = Montrer quelque chose
help-third-person = Se voir
help-console = Taper une commande

## La page web. La page lit ces messages sans moteur : aucun n’a de variable ni de seconde ligne.

page-scene = Une vue en 3D. Marchez et tournez avec les flèches, ou choisissez une pièce dans le menu.
page-starting = Démarrage
page-hint-touch = Faites glisser pour regarder. Touchez le sol pour y aller.
page-hint-mouse = Faites glisser pour regarder. Cliquez sur le sol pour y aller.
page-overview = Voir de l’extérieur
page-skip = Passer
page-copy-link = Copier un lien vers cette vue
page-link-copied = Lien copié
page-link = Un lien vers cette vue
page-mute = Couper le son
page-full-screen = Plein écran
page-rooms = Pièces
page-controls = Commandes
page-joystick = Joystick
page-tilt = Regarder en tournant le téléphone
page-keys = Les flèches ou Z Q S D font marcher, E utilise un objet et Espace fait sauter.
page-chat = Discussion
page-chat-hint = Dites quelque chose
page-send = Envoyer
page-point-hint = Appuyez longuement sur quelque chose pour le montrer aux autres.
page-name = Votre nom
page-change = Changer
page-token = Invitation
page-failed = Ouverture impossible
page-picture = Image

## Correcting up and scale

adjust-up = Où est le haut
adjust-tip = Tangage
adjust-roll = Roulis
adjust-scale = Échelle
adjust-unit = m par unité
adjust-size = Soit environ { $width } sur { $depth } m, et { $height } m de haut.
adjust-apply = Appliquer
adjust-reset = Annuler
adjust-save = Enregistrer
adjust-saved = Enregistré dans { $file }. Ouvrez ce fichier la prochaine fois.
adjust-kept = L’ancien fichier, avec ses éventuelles portes, est maintenant { $file }.

## Questions about a capture

ask-up = Où est le haut ?
ask-up-hint = Cliquez sur l’image qui est à l’endroit. Votre réponse sera retenue pour cette capture.
ask-up-other = Aucune ? Appuyez sur U pour la tourner vous-même.
ask-up-drawing = Rendu en cours…
ask-up-no-picture = Pas d’image
ask-scale = Est-ce la bonne taille ?
ask-scale-hint = Mettez cette personne à l’échelle du lieu. Cliquez dans la scène pour la placer près d’une porte ou d’une table.
ask-scale-smaller = Plus petite
ask-scale-larger = Plus grande
ask-scale-accept = C’est bon
ask-dismiss = Plus tard

## The debug overlay

debug-title = Débogage
debug-colliders = Collisions
debug-free-camera = Caméra libre
debug-frame = Image
debug-frame-is = { $millis } ms, { $rate } par seconde
debug-splats = Splats
debug-splats-are = { $seen } sur { $all }, en { $width }×{ $height }
debug-memory = Mémoire
debug-memory-is = { $resident } + { $working } Mio
debug-spaces = Espaces
debug-spaces-are = { $loaded } en mémoire sur { $all }
debug-colliders-are = { $boxes } boîtes, { $triangles } triangles
debug-feet = Pieds
debug-facing = Cap
debug-grounded = { $yaw }°, au sol
debug-airborne = { $yaw }°, en l’air
debug-tick = Pas
debug-adapter = Carte
actors-title = Acteurs
actors-queue = File
actors-mean = Moyenne
actors-slowest = Pire
actors-restarts = Relances
actors-hint = Clic pour faire planter un acteur, clic droit pour le bloquer

## Regarder un journal

replay-tick = pas { $tick }
replay-loading = Chargement…
replay-speed = ×{ $times }
replay-visitor = Visiteur
replay-next = Visiteur suivant
key-pages = PgPréc PgSuiv
key-ends = Début Fin
help-the-log = Le journal
help-play = Lecture ou pause
help-step = Un pas en arrière ou en avant
help-skip = Cinq secondes en arrière ou en avant
help-ends = Au début ou à la fin

## Objets, son et manettes

verb-look = Regarder
verb-open = Ouvrir
verb-use = Utiliser
verb-take = Prendre
verb-throw = Lancer
close = Fermer
open-link = L’ouvrir dans un navigateur
no-browser = Aucun navigateur n’a pu être ouvert
reloaded = { $file } a été rechargé
hint-skip = passer
key-use = E
key-drop = Q
help-use = Utiliser, prendre ou lancer
help-drop = Poser
menu-sound = Son
sound-volume = Général
sound-music = Musique
sound-ambience = Ambiance
sound-effects = Effets
sound-voice = Voix
settings-subtitles = Sous-titres
subtitles-auto = Comme l’interface
subtitles-off = Aucun
debug-physics-scene = Scène d’essai physique
help-gamepad = Manette
key-pad-sticks = Sticks
key-pad-run = LT
key-pad-confirm = A
key-pad-use = X
key-pad-back = B
key-pad-view = Y
key-pad-cross = Croix
key-pad-menu = Start
help-sticks = Se déplacer et regarder
help-confirm = Sauter, ou valider un choix
help-back = Poser, ou fermer
help-cross = Parcourir les choix

## Problems, by code

problem-E001 = La ligne de commande est incorrecte
problem-E002 = Un réglage est incorrect
problem-E100 = Un fichier est illisible ou introuvable
problem-E101 = Un fichier est vide
problem-E102 = Ce n’est pas une capture
problem-E103 = Un fichier est incomplet
problem-E104 = Un fichier est endommagé
problem-E105 = Un fichier est trop volumineux
problem-E106 = Un fichier se décompresse à l’excès
problem-E107 = Ce format n’est pas pris en charge
problem-E108 = Impossible d’écrire un fichier
problem-E109 = La requête a été refusée
problem-E200 = Le JSON d’un fichier contient une erreur
problem-E201 = Une valeur est impossible
problem-E202 = Un élément nommé n’existe pas
problem-E203 = Cette clé est déjà prise
problem-E204 = Ces scans ne peuvent pas être raccordés
problem-E300 = Le chargement est bloqué
problem-E301 = Le chargement a été annulé
problem-E302 = Une partie d’Enfilade échoue sans cesse
problem-E303 = Une exécution stricte a échoué
problem-E304 = Le téléchargement a échoué
problem-E305 = Impossible de conserver votre progression
problem-E306 = Enfilade a détecté une erreur interne
problem-E400 = Un journal est illisible
problem-E401 = Un fichier a changé depuis l’enregistrement
problem-E402 = Le rejeu diffère de son journal
problem-E500 = Aucune carte graphique n’est disponible
problem-E501 = La carte graphique a échoué
problem-E502 = Impossible d’ouvrir une fenêtre
problem-E503 = ffmpeg est absent, ou a échoué
problem-E600 = Le serveur ne peut pas écouter à cette adresse
problem-E601 = Le serveur est injoignable
problem-E602 = Le serveur a refusé
problem-E700 = Un script a échoué
problem-E701 = Un script a dépassé ses limites
problem-W100 = Des splats endommagés ont été écartés
problem-W101 = Une conversion ne peut pas tout conserver
problem-W200 = Une clé est ignorée
problem-W201 = Les deux côtés d’une porte ne concordent pas
problem-W202 = Une porte change l’échelle ou l’aplomb
problem-W203 = L’adresse d’un lien n’est pas utilisée
problem-W204 = Un scan a changé depuis son raccordement
problem-W300 = L’échelle a été estimée
problem-W301 = Il n’y a nulle part où se tenir
problem-W302 = Il n’y a rien sous le point de départ
problem-W303 = Un point d’arrivée est dans un mur
problem-W304 = Un élément est inaccessible à pied
problem-W305 = Le haut et le bas sont incertains
problem-W306 = L’échelle est incertaine
problem-W307 = Ce qui est placé dans cette capture a pu se déplacer
problem-W400 = Une partie de ce qui devrait être affiché est omise

## The built-in world, whose files are in English

demo-the-enfilade = L’Enfilade
demo-the-long-gallery = La grande galerie
demo-the-garden-at-dusk = Le jardin au crépuscule
demo-the-rotunda = La rotonde
demo-the-lamp-lit-cave = La caverne aux lanternes
demo-the-tower = La tour
demo-the-red-runner = Le tapis rouge
demo-the-lily-pool = Le bassin aux nénuphars
demo-the-grotto = La grotte
demo-under-the-orrery = Sous le planétaire
demo-the-shore = La rive
demo-the-lookout = Le belvédère
demo-the-trefoil = Le nœud de trèfle
demo-the-simplest-knot-that = Le plus simple des nœuds qu’on ne peut défaire. Il est fait de triangles, et tout ce qui l’entoure de splats : chacun cache l’autre comme il se doit.
demo-the-blue-vase = Le vase bleu
demo-thirteen-points-turned-on = Treize points, tournés sur un tour d’arithmétique. Vos espaces peuvent accueillir des modèles glTF, OBJ et FBX, des images, des vidéos et du texte.
demo-a-ball = Une balle
demo-ring = Sonner
demo-the-deep-bell = La cloche grave
demo-the-middle-bell = La cloche moyenne
demo-the-high-bell = La cloche aiguë
demo-the-arch-has-woken = L’arche s’est éveillée.
demo-the-song-of-the = le chant des cloches
demo-the-fourth-gallery = La quatrième galerie
demo-the-fountain = La fontaine
demo-let-one-out = En lâcher une
demo-a-hypersphere = Une hypersphère
demo-the-tesseract = Le tesseract
demo-eight-cubes-joined-face = Huit cubes, joints face à face. Il tourne dans deux plans, et vous n’en voyez que la coupe où vous vous tenez.
demo-the-24-cell = L’icositétrachore
demo-twenty-four-octahedra-no-other = Vingt-quatre octaèdres. Aucun autre nombre de dimensions n’a de solide régulier qui lui ressemble.
demo-this-wall-is-two = Ce mur a deux mètres de profondeur le long de W. Allez vers ana ou kata jusqu’à ce qu’il ne soit plus qu’un fantôme.
demo-physics-test-scene = Scène d’essai physique

## La quatrième dimension

ana = ana
kata = kata
key-ana = A E
key-ana-too = X W
key-pad-shoulders = RB LB
key-pad-right = Droite
key-pad-left = Gauche
hint-ana = ana, kata
hint-turn-w = tourner dans W
hint-slice = décaler la coupe
help-hyper = Le long de W
help-ana = Aller vers ana, vers kata
help-ana-too = De même, près des objets
help-turn-w = Tourner dans ZW et XW
help-pad-turn-w = Maintenir pour tourner dans W
help-slice = Décaler la coupe
help-straighten = Redresser la coupe

## Trajets, carte et règle

panel-map = Carte
panel-ruler = Règle
cutaway = Écorché
map-drawing = Tracé de la carte…
no-way-there = On ne peut pas y aller à pied
decimal-mark = ,
key-right-click = Clic droit
hint-walk = y aller
hint-measure = mesurer d’un point à l’autre
hint-close = fermer
help-walk-there = Y aller à pied
help-map = Carte : petite, grande ou aucune
help-ruler = Règle
help-cutaway = Ôter le plafond, en orbite

## L’éditeur

panel-edit = Éditer
panel-edit-unsaved = Éditer (non enregistré)
drop-to-add = Déposez-le ici pour l’ajouter
key-delete = Suppr
help-edit = L’éditeur
help-rise = Monter et descendre
help-nearer = S’approcher
help-layers = Un autre calque
help-try = Essayer à pied, ou revenir
help-tools = Prendre un outil
help-put-down = Le reposer
help-snap = Glisser par 10 cm et 15°
edit-tools = Outils
edit-layers = Calques
edit-items = Dans ce calque
edit-undo = Annuler
edit-redo = Rétablir
edit-save = Enregistrer
edit-is-saved = Enregistré
edit-try = Marcher
edit-delete = Supprimer
edit-duplicate = Dupliquer
edit-add-corner = Ajouter un coin
edit-play = Lire
edit-join = Relier
edit-join-hint = Trouver où ce scan recouvre celui-ci, et y mettre une porte
edit-add = Ajouter
edit-add-object = Ajouter comme objet
edit-add-view = Ajouter cette vue
edit-finish = Terminer
edit-more = Plus…
edit-path = Le chemin d’un fichier
edit-chosen-for-you = Ce point a été choisi pour vous. Déplacez-le pour le fixer.
edit-working = Travail en cours…
edit-busy = Attendez la fin de la dernière modification
edit-refused = Cette modification n’a pas été faite
edit-warning = Cette modification est à revoir
edit-other-layer = Choisissez d’abord l’autre calque, à gauche
edit-nothing-there = Ce calque n’a rien à cet endroit
edit-layer-added = Calque { $it } ajouté. Reliez-le à celui-ci, à gauche.
edit-joined = Reliés, avec une confiance de { $it }
edit-joined-loosely = Reliés, mais les scans ne le confirment pas. Choisissez la porte pour voir le raccord, ou annulez.
edit-joined-and-matched = Reliés, après avoir ajusté l’échelle et l’inclinaison d’un espace sur l’autre : { $it }
edit-joined-as-given = Reliés tels que placés, sans affinage
edit-scaled = Échelle multipliée par { $it }
edit-saved = Enregistré : { $it }
edit-kept = Ce qui était sur le disque est gardé dans { $it }
edit-nothing-to-save = Il n’y a rien à enregistrer
edit-not-saved = Rien n’a été enregistré
edit-reloaded = { $it } a changé sur le disque, et a été relu
edit-broken = Un fichier est abîmé ; sa dernière bonne version reste en place
edit-recovered = Le travail non enregistré a été repris. Annuler le retire.
edit-not-recovered = Le travail non enregistré ne convient plus à ces fichiers
item-layer = Calque
item-space = Espace
item-spawn = Départ
item-connector = Connecteur
item-entry = Entrée du couloir
item-exit = Sortie du couloir
item-waypoint = Repère
item-boundary = Coin de limite
item-collider = Obstacle
item-crop = Recadrage
item-erase = Gomme
item-object = Objet
item-keyframe = Vue
candidate-title = Est-ce ainsi que { $place } s’ajuste ?
candidate-hint = C’est le meilleur ajustement, mais les scans ne le confirment pas. Faites tourner la vue : rien ne doit apparaître en double.
candidate-accept = Accepter et relier
candidate-reject = Rejeter
seam = Le raccord
seam-door = Porte
seam-both = Superposés
seam-near = Ici
seam-far = Là-bas
seam-shift = Décaler
seam-turn = Tourner
seam-grow = Agrandir
seam-refine = Affiner
seam-apply = Appliquer tel quel
tool-select-first = Cliquez pour choisir. Glissez pour regarder, Z Q S D pour voler.
tool-select-then = Le point porte, les flèches glissent, l’anneau tourne, les carrés étirent.
tool-corridor = Couloir
tool-corridor-first = Cliquez au sol là où le couloir commence.
tool-corridor-then = Choisissez un calque à gauche, et cliquez là où il finit.
tool-portal = Portail
tool-portal-first = Cliquez au sol là où se dresse le portail.
tool-portal-then = Choisissez un calque à gauche, et cliquez là où il débouche.
tool-door = Porte à porte
tool-door-first = Faites face à une porte, et cliquez au milieu du seuil.
tool-door-then = Choisissez la pièce voisine à gauche, et cliquez de là sur le même seuil.
tool-points = Trois points
tool-points-first = Cliquez trois points bien espacés, communs à un autre scan ({ $count } sur 6).
tool-points-then = Choisissez ce scan à gauche, et cliquez les mêmes dans l’ordre ({ $count } sur 6).
tool-waypoint = Repère
tool-waypoint-first = Cliquez au sol là où va le repère.
tool-boundary = Limite
tool-boundary-first = Cliquez chaque coin de la limite, puis appuyez sur Entrée.
tool-collider = Obstacle
tool-collider-first = Cliquez là où se pose la boîte.
tool-erase = Gommer
tool-erase-first = Cliquez sur un fantôme. Ce que tient la boîte disparaît, et se traverse.
tool-scale = Échelle
tool-scale-first = Cliquez deux points dont vous connaissez la distance.
tool-scale-then = Quelle est leur distance réelle ?
tool-path = Travelling
tool-path-first = Allez à chaque vue, et appuyez sur Entrée ({ $count } pour l’instant).
tool-crop = Recadrer
tool-sign = Écriteau
tool-sign-first = Cliquez là où va le texte.
tool-file = Un fichier
tool-file-first = Déposez un fichier, ou nommez-en un :
