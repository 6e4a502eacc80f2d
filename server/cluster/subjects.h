/* The NATS subjects. The number is the version of what travels on them, whose schemas only grow at
 * their ends. */
#ifndef DG_SERVER_SUBJECTS_H
#define DG_SERVER_SUBJECTS_H

#define SUBJECT_ROOT "dinger.1."
#define SUBJECT_HEARTBEATS SUBJECT_ROOT "cards"
#define SUBJECT_NODE SUBJECT_ROOT "node."
#define SUBJECT_ROOM SUBJECT_ROOT "room."

#endif
