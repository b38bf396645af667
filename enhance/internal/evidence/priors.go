package evidence

// This file holds every prior of the model. docs/votes.md has them as one table.
// They were chosen with the public sets in view, but are the same for all data.

// People who answer the same rows.
const (
	// A person's ballot is exact, follows the panel's confusion matrix, or ignores the row. Before any data,
	// half follow the panel, and the other two ways are as likely as each other.
	exactShare, panelShare, randomShare = 0.25, 0.5, 0.25
	// personBallots is how many ballots the panel's mix of those three ways is worth in a person's own: about as
	// many as it takes to tell a careless person. panelPeople is how many people the mix above is worth in the panel's.
	personBallots, panelPeople = 10, 10
	// panelSkill is the share of the panel's answers that name the right class for a reason, and not by chance.
	panelSkill = 0.5
	// panelAnchor is the weight of that prior, as a share of the ballots. It grows with them, since votes alone
	// cannot tell a class from a kind of row that everyone mistakes: without it, classes drift away from their labels.
	panelAnchor = 0.5
	// rowConcentration is the Dirichlet concentration of a row's own answers about its class's. At 20,
	// two ballots on a row have a correlation of about 5% beyond their class.
	rowConcentration = 20
	// mostEchoes is the most equal ballots that dampen each other, so that a throng is not taken for one voice.
	mostEchoes = 25
	// rateBallots is the number of ballots, for each label, by which a person's answer rates lean to everyone's.
	rateBallots = 2
)

// priorStrengths are the numbers of ballots that a person's prior confusion matrix may be worth, for each class.
// The likelihood of left-out ballots picks one.
var priorStrengths = []float32{2, 4, 8, 16, 32, 128, 512}

// Rules that name one class or abstain.
const (
	// A rule is written to be right, so this share of its ballots are for a reason. That is worth ruleBallots ballots.
	ruleSkill, ruleBallots = 0.7, 10
	// truncatedSilence is how much an abstention counts in a table that lacks the rows on which all rules abstain.
	// How often they do is then inferred as if they were independent, which rules that look for the same signs are not.
	truncatedSilence = 0.5
	// ruleSurprise is the chance, over all annotators, below which naming only one class is no accident.
	ruleSurprise = 0.01
)

// Lone labels: one ballot a row.
const (
	// consensusNoise is the share of a consensus that is given at random. Northcutt, Athalye and Mueller
	// (2021) found about that many wrong labels in well-known test sets.
	consensusNoise = 0.03
	// corruptedNoise is that share in a table that was spoilt. It is a second start for the search, far up the valley.
	corruptedNoise = 0.4
	// choicesPerLabel turns the effective number of labels into the ballots that a useless prediction is
	// worth beside one vote. At 1 this is Laplace's rule of succession; people agree somewhat less than that supposes.
	choicesPerLabel = 1.5
	// harderThanTypical is how many times as often, at most, people guess on a usual row as they err on the most typical ones.
	harderThanTypical = 2
	// mostChoices is the most labels among which a person is taken to choose, however many the table has.
	mostChoices = 10
	// The deviations of the log-odds of a mistake in all classes together. The guess for votes rests
	// on the features, and so is surer than the one for a consensus.
	consensusLevelDoubt, votesLevelDoubt = 1.5, 0.8
	// soundReluctance makes that deviation a third as wide upwards for a sound consensus. Middling features
	// often seem to level off by chance, and more noise than usual must be shown, not merely allowed.
	soundReluctance = 3*3 - 1
	// classDoubt is the same for one class against the others.
	classDoubt = 0.4
	// The deviations of the logit of where a mistake goes: to one label, and from one to another. The latter
	// is wide, since some pairs are never confused, and a narrow prior would read that as few mistakes in all.
	answerDoubt, pairDoubt = 0.7, 1.2
	// clusterTrust is what clusters in the scores gain, in nats, for each factor of e by which they are clearer. It lets
	// them choose among fits that explain the labels about equally well, and never overrule the labels.
	clusterTrust = 3
	// separated is the mean chance of the predicted class from which the features count as separating the
	// classes. Below it, a swap of two labels cannot be told from rows that honestly lie between them.
	separated = 0.85
	// noConsensus is the share of labels given at random from which they are rather single people's, and swaps are expected.
	noConsensus = 0.15
	// decisive is what a spoilt table, or swaps, must gain in log-posterior over a sound one. That is odds of 150.
	decisive = 5
	// misleadingShare is the share of verified labels whose prediction is taken to be worthless. The worst suspects
	// include all rows on which a predictor is confidently wrong, and those must not make it timid on the others.
	misleadingShare = 0.3
	// lonePanelShare is the share of a person's ballots that follow the panel, where nobody else checks them.
	lonePanelShare = 0.8
	// rarityOdds is the least odds of a row's only answer against any other, where nothing else is known of the row.
	rarityOdds = 1.5
)

// The softmax regressions: the calibration, and the centre of a soft label.
const (
	// weightDoubt is the deviation of the logarithm of a term's weight. Without it, a steep prediction with much
	// noise would explain weak features as well as a gentle one with little.
	weightDoubt = 0.75
	// uncheckedSeparation is the number of deviations by which a row's own class is taken to lead in scores that cannot be
	// checked. Their size then says nothing, but who labels one row a class expects the features to tell the classes apart.
	uncheckedSeparation = 1.5
	// biasDoubt is the deviation of a label's bias.
	biasDoubt = 1
	// The deviations of what one label's score says of another, and of what one label's ballots do.
	scoreCouplingDoubt, ballotCouplingDoubt = 0.3, 1
	// mostCoupledLabels is the most labels among which pairs are learnt. More have too few rows for each pair.
	mostCoupledLabels = 64
	// concentrationDoubt is the deviation of the logarithm of a row's concentration: anything from 1 to 400 is plausible.
	concentrationDoubt = 1.5
	// posteriorWeight is the weight of a row's posterior in the centre of its soft label. The rest goes to its
	// prediction, since rows of one class still differ in ways that the features see.
	posteriorWeight = 0.9
	// consensusPower flattens the chance of being a row's top label into a share of its votes. The winner
	// among normal scores is about twice as sharp in the logits as one draw from their softmax.
	consensusPower = 0.5
	// knownBallots is how many ballots a known distribution is worth. It is exact, but rows differ from each other.
	knownBallots = 5
)

// Machines.
const (
	// Before any person has answered, this share of a machine's answers are right for a reason.
	// That is worth machineBallots ballots for each of its answers.
	machineSkill, machineBallots = 0.7, 4
	// copyCorrelation is the correlation of their errors above which sources are more one than two.
	copyCorrelation = 0.5
)
