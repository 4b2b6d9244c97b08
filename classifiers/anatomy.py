"""One slug for each part of the body, however a header, a row or a caption names it."""

import re
from collections import Counter

# Names are separated by spaces, and the words of one name by hyphens. The longest name wins.
_PARTS = {
    "brain": """brain cerebral cerebrum intracranial intracerebral head cerebellum cerebellar
        brainstem pons pontine midbrain thalamus thalami thalamic basal-ganglia corpus-callosum
        hippocampus hippocampal white-matter frontal-lobe frontal-lobes temporal-lobe parietal-lobe
        occipital-lobe lateral-ventricle lateral-ventricles third-ventricle fourth-ventricle gyrus
        periventricular hydrocephalus cerebellopontine posterior-fossa glioma glioblastoma""",
    "pituitary": "pituitary sella sellar suprasellar",
    "skull": "skull calvarium calvarial calvaria cranium clivus",
    "eye": """eye eyes ocular intraocular orbit orbits orbital retina retinal macula macular fovea
        choroidal cornea corneal vitreous optic-nerve optic-disc""",
    "ear": "ear ears temporal-bone mastoid cochlea cochlear tympanic auditory-canal petrous",
    "nose-and-sinuses": """nose nasal paranasal sinonasal sinusitis maxillary-sinus ethmoid
        maxillary-sinuses frontal-sinus sphenoid-sinus turbinate""",
    "jaw-and-teeth": """jaw jaws mandible mandibular maxilla maxillary tooth teeth dental molar
        molars premolar premolars incisor incisors periapical temporomandibular tmj odontogenic
        orthopantomogram orthopantomograph panoramic-radiograph root-canal""",
    "salivary-gland": "salivary parotid submandibular-gland",
    "mouth-and-throat": """tongue palate oral-cavity pharynx pharyngeal nasopharynx nasopharyngeal
        oropharynx oropharyngeal hypopharynx retropharyngeal parapharyngeal larynx laryngeal
        epiglottis vocal tonsillitis""",
    "thyroid": "thyroid goitre goiter parathyroid",
    "lung": """lung lungs pulmonary intrapulmonary pneumonia upper-lobe upper-lobes lower-lobe
        lower-lobes middle-lobe lingula bronchiectasis atelectasis""",
    "airway": "trachea tracheal bronchus bronchi bronchial endobronchial airway airways",
    "pleura": "pleura pleural pneumothorax hemothorax haemothorax hydropneumothorax",
    "mediastinum": "mediastinum mediastinal pneumomediastinum thymus thymic thymoma",
    "heart": """heart cardiac myocardium myocardial pericardium pericardial coronary mitral
        tricuspid aortic-valve pulmonary-valve left-ventricle right-ventricle left-ventricular
        right-ventricular left-atrium right-atrium atrial interatrial interventricular cardiomegaly
        cardiomyopathy echocardiography echocardiogram echocardiographic four-chamber""",
    "aorta": "aorta aortic aortogram aortography",
    "breast": "breast breasts mammary mammogram mammograms mammography mammographic nipple",
    "diaphragm": "diaphragm diaphragmatic hemidiaphragm",
    "liver": "liver hepatic hepatocellular hepatomegaly hcc",
    "biliary-tract": """gallbladder gall-bladder bile biliary cholecystitis gallstone gallstones
        cholangiogram cholangiography cholangiocarcinoma choledochal hepatic-duct hepatic-ducts
        cystic-duct cbd""",
    "pancreas": "pancreas pancreatic pancreatitis peripancreatic pancreatic-head",
    "spleen": "spleen splenic splenomegaly",
    "oesophagus": "oesophagus esophagus oesophageal esophageal esophagram esophagogram",
    "stomach": "stomach gastric pylorus pyloric",
    "bowel": """bowel intestine intestines intestinal duodenum duodenal jejunum jejunal ileum ileal
        colon colonic caecum cecum caecal cecal rectum rectal colorectal sigmoid-colon appendix
        appendicitis intussusception hepatic-flexure splenic-flexure""",
    "peritoneum": """peritoneum peritoneal intraperitoneal pneumoperitoneum omentum omental
        mesentery ascites""",
    "adrenal": "adrenal adrenals suprarenal-gland",
    "kidney": "kidney kidneys renal renal-pelvis perinephric perirenal hydronephrosis",
    "ureter": "ureter ureters ureteral ureteric hydroureter",
    "bladder": "bladder bladder-neck vesical intravesical cystogram",
    "urethra": "urethra urethral",
    "prostate": "prostate prostatic",
    "testis": "testis testes testicle testicular scrotum scrotal epididymis",
    "uterus": """uterus uterine intrauterine endometrium endometrial myometrium cervix placenta
        cervical-cancer""",
    "ovary": "ovary ovaries ovarian adnexa adnexal",
    "lymph-node": "lymph-node lymph-nodes lymphadenopathy adenopathy",
    "spine": """spine spinal vertebra vertebrae vertebral intervertebral lumbar lumbosacral sacrum
        thoracolumbar thoracic-spine thoracic-vertebra thoracic-cord cervical-cord scoliosis cspine
        tspine lspine""",
    "shoulder": """shoulder shoulders glenoid glenohumeral rotator-cuff scapula clavicle
        humeral-head""",
    "arm": "arm forearm humerus ulna radial-shaft distal-radius upper-limb upper-extremity",
    "elbow": "elbow olecranon radial-head radial-neck",
    "hand-and-wrist": """hand hands wrist carpal metacarpal metacarpal-head scaphoid finger fingers
        thumb""",
    "hip": "hip hips acetabulum acetabular femoral-head femoral-neck trochanter trochanteric",
    "leg": "leg legs thigh femur tibia fibula femoral-shaft lower-limb lower-extremity",
    "knee": "knee knees patella patellar meniscus meniscal cruciate tibial-plateau fibular-head",
    "foot-and-ankle": """foot feet ankle calcaneus calcaneal talus talar metatarsal metatarsal-head
        toe toes malleolus achilles""",
}
# These come after any part that is named with them.
_REGIONS = {
    "blood-vessel": """artery arteries vein veins aneurysm pseudoaneurysm carotid vena-cava ivc
        angiogram arteriogram venogram vertebral-artery vertebral-arteries internal-mammary
        splenic-vein splenic-artery gastric-artery""",
    "neck": "neck head-and-neck head-neck headneck",
    "chest": "chest thorax thoracic hemithorax intrathoracic rib ribs sternum cxr",
    "abdomen": "abdomen abdominal retroperitoneum retroperitoneal abdominopelvic",
    "pelvis": "pelvis pelvic",
}
_NOT_ANATOMY = """arrow-head head-of neck-of long-head short-head nerve-head screw-head
    aneurysm-neck wide-neck narrow-neck head-to other-hand one-hand hand-side hand-panel hand-held
    free-hand by-hand hand-corner finger-like control-arm each-arm study-arm treatment-arm
    intervention-arm placebo-arm c-arm per-arm by-arm naked-eye bull-s-eye bird-s-eye iliac-spine
    nasal-spine mediastinal-window lung-window molar-ratio molar-pregnancy heart-rate
    trans-esophageal trans-thoracic see-appendix thyroid-cartilage airway-pressure"""

ANATOMY = (*_PARTS, *_REGIONS)

_SLUG_OF = {
    tuple(name.split("-")): slug
    for slug, names in (_PARTS | _REGIONS | {"": _NOT_ANATOMY}).items()
    for name in names.split()
}
_OPENERS = frozenset(name[0] for name in _SLUG_OF)
_LONGEST_NAME = max(map(len, _SLUG_OF))


def anatomy_named(text: str) -> str | None:
    """The main part that a short label names, such as `lung` for "Left lung, upper lobe"."""
    return next(iter(anatomy_among(re.findall(r"[a-z]+", text.lower()))), None)


def anatomy_among(words: list[str]) -> tuple[str, ...]:
    """The parts that lower-case words name: organs before regions, the most often named first."""
    counts, end = Counter[str](), 0
    for start, word in enumerate(words):
        if start < end or word not in _OPENERS:
            continue
        for length in range(_LONGEST_NAME, 0, -1):
            if (slug := _SLUG_OF.get(tuple(words[start : start + length]))) is not None:
                counts[slug] += 1
                end = start + length
                break
    del counts[""]
    return tuple(sorted(counts, key=lambda slug: (slug in _REGIONS, -counts[slug])))
