"""A whole paper-size generation beside neat-python, on the same networks and inputs, one core each.

Ours evaluates, forms ensembles, speciates, reproduces, scores its best ensemble and stores it. neat-python
only evaluates, speciates and reproduces. It evaluates a hundredth of the samples, and that time is scaled up.
"""

import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import neat
import numpy as np
from common import cores, find_set, print_table

from sedlab import systems
from sedlab.datasets import Part, load_dataset
from sedlab.jneat.genome import Kind
from sedlab.jneat.mutation import Births, add_hidden, add_synapse
from sedlab.jneat.network import Network
from sedlab.jneat.population import Populations
from sedlab.runs.records import Status, pack
from sedlab.runs.store import Store
from sedlab.systems.parts.evolving import ClassEngine
from sedlab.systems.system import Task

SHARE, FAMILIES, GENERATIONS = 100, 10, 4
ACTIVATIONS = ("sigmoid", "sigmoid", "tanh", "identity", "relu", "lelu", "exp")  # its nearest to ours
GENE = """{0}_init_mean = {1}
{0}_init_stdev = {2}
{0}_max_value = 30
{0}_min_value = -30
{0}_mutate_power = 0.4
{0}_mutate_rate = {2}
{0}_replace_rate = 0
"""
CONFIG = f"""[NEAT]
fitness_criterion = max
fitness_threshold = 1e9
no_fitness_termination = True
pop_size = 400
reset_on_extinction = False
seed = 0
[DefaultGenome]
num_inputs = 6
num_hidden = 0
num_outputs = 1
feed_forward = False
initial_connection = full_direct
activation_default = sigmoid
activation_mutate_rate = 0.04
activation_options = {" ".join(sorted(set(ACTIVATIONS)))}
aggregation_default = sum
aggregation_mutate_rate = 0
aggregation_options = sum
compatibility_disjoint_coefficient = 1
compatibility_weight_coefficient = 0.4
conn_add_prob = 0.1
conn_delete_prob = 0.05
node_add_prob = 0.03
node_delete_prob = 0.02
enabled_default = True
enabled_mutate_rate = 0
{GENE.format("bias", 0, 0.4)}{GENE.format("weight", 0, 0.4)}{GENE.format("response", 1, 0)}
[DefaultSpeciesSet]
compatibility_threshold = 3
[DefaultStagnation]
species_fitness_func = max
max_stagnation = 20
species_elitism = 1
[DefaultReproduction]
elitism = 1
survival_threshold = 0.25
min_species_size = 1
"""


def fresh_engine() -> ClassEngine:
    data, system = load_dataset(find_set("outdoor")).fold(1), systems.get("jneat")
    task = Task(replace(data, test=Part()), watched=data.test)
    return next(system.train(task, system.settings("paper"))).engines[0]


def grow(populations: Populations, hidden: int, synapses: int) -> None:
    """Give each population a few families of networks in which every node reaches the output."""
    rng = np.random.default_rng(0)
    for family in populations.genomes.reshape(-1, populations.settings.population // FAMILIES):
        for _ in range(hidden):
            add_hidden(family[0], Births(populations.next_node, np.zeros(1, np.int64)), rng)
            populations.next_node += 1
        while family[0]["synapse_count"] < synapses:
            add_synapse(family[0], rng)
        family[1:] = family[0]
        family["synapses"]["weight"] += rng.normal(0, 0.3, family["synapses"].shape)


def ours(engine: ClassEngine, folder: Path) -> tuple[float, float, float]:
    """Seconds per generation, and the mean hidden nodes and synapses meanwhile."""
    engine.step()
    state, times = engine.save(), []
    for repeat in range(7):
        engine.load(state)
        (folder / str(repeat)).mkdir()
        (store := Store(folder / str(repeat))).create()
        start = time.perf_counter()
        snapshots = [engine.step() for _ in range(GENERATIONS)]
        store.commit(Status(), snapshots=[(0, pack(snapshot)) for snapshot in snapshots])
        times.append((time.perf_counter() - start) / GENERATIONS)
    sizes = (
        statistics.mean(one.metrics[size] for one in snapshots) for size in ("mean_hidden", "mean_synapses")
    )
    return statistics.median(times), *sizes


def convert(network: Network, genome: neat.DefaultGenome, config: neat.Config) -> None:
    """The same nodes and synapses. A bias synapse becomes the node's own bias, which costs it less."""
    inputs = [node.id for node in network.nodes if node.kind is Kind.INPUT]
    keys = {id: -1 - place for place, id in enumerate(inputs)}
    genome.nodes, genome.connections = {}, {}
    for node in (node for node in network.nodes if node.kind >= Kind.HIDDEN):
        keys[node.id], genome.nodes[node.id] = node.id, genome.create_node(config.genome_config, node.id)
        genome.nodes[node.id].activation = ACTIVATIONS[node.activation]
    for synapse in (synapse for synapse in network.synapses if synapse.source in keys):
        ends = keys[synapse.source], keys[synapse.target]
        genome.connections[ends] = genome.create_connection(config.genome_config, *ends, synapse.innovation)
        genome.connections[ends].weight = synapse.weight


def theirs(networks: list[Network], engine: ClassEngine, folder: Path) -> float:
    """Seconds for one population's generation."""
    (folder / "config").write_text(CONFIG)
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    config = neat.Config(*parts, str(folder / "config"))
    population, problem = neat.Population(config), engine.learner.problem
    config.genome_config.node_indexer = iter(range(10**6, 10**7))
    for network, genome in zip(networks, population.population.values(), strict=True):
        convert(network, genome, config)
    count, spent = 250 * 44 // SHARE, []
    samples = list(
        zip(problem.frames.inputs[:count, :6].tolist(), problem.targets[:count].tolist(), strict=True)
    )
    kind = neat.nn.RecurrentNetwork if networks[0].hidden else neat.nn.FeedForwardNetwork

    def evaluate(genomes: list, config: neat.Config) -> None:
        for _, genome in genomes:
            network, start = kind.create(genome, config), time.perf_counter()
            genome.fitness = sum(
                2 * target - 1 for inputs, target in samples if network.activate(inputs)[0] > 0.5
            )
            spent.append(time.perf_counter() - start)

    start = time.perf_counter()
    population.run(evaluate, 1)
    return time.perf_counter() - start + (SHARE - 1) * sum(spent)


def row(title: str, hidden: int, synapses: int) -> list[str]:
    engine = fresh_engine()
    if hidden:
        grow(engine.learner.populations, hidden, synapses)
    populations = [[Network.of(genome) for genome in row] for row in engine.learner.populations.genomes]
    with tempfile.TemporaryDirectory() as folder, cores(1):
        own, mean_hidden, mean_synapses = ours(engine, Path(folder))
        peer = sum(theirs(networks, engine, Path(folder)) for networks in populations)
    return [
        title,
        f"{mean_hidden:.1f}",
        f"{mean_synapses:.1f}",
        f"{peer:.1f} s",
        f"{own * 1e3:.1f} ms",
        f"{peer / own:,.0f}x",
    ]


if __name__ == "__main__":
    header = ["Networks", "Mean hidden nodes", "Mean synapses", "neat-python", "sedlab", "Ratio"]
    print_table(header, (row(*case) for case in (("New", 0, 7), ("Grown", 10, 40))))
