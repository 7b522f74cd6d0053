"""What a developer would use instead of `serve`: each peer behind the same pipe, with a 25-128-128-54 network.

    python benchmarks/peers.py serve NAME FOLDER
    python benchmarks/peers.py train NAME LAP.npz

Each runs on one thread, and draws its actions from the network's softmax, except d3rlpy, which has only a best action.
"""

import os
import sys

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", TF_CPP_MIN_LOG_LEVEL="3")

import msgpack
import numpy as np

SIZES = [25, 128, 128, 54]
STEPS, BATCH = 6000, 256
rng = np.random.default_rng(0)


def sample(scores):
    running = np.exp(scores - scores.max(1, keepdims=True)).cumsum(1)
    return (running > rng.random((len(scores), 1), np.float32) * running[:, -1:]).argmax(1)


def write_onnx(folder):
    import onnx
    from onnx import helper, numpy_helper

    nodes, arrays, last = [], [], "obs"
    for k in range(3):
        arrays.append(numpy_helper.from_array(rng.normal(0, 0.1, SIZES[k : k + 2]).astype("f4"), f"w{k}"))
        arrays.append(numpy_helper.from_array(np.zeros(SIZES[k + 1], "f4"), f"b{k}"))
        nodes.append(helper.make_node("Gemm", [last, f"w{k}", f"b{k}"], [last := f"dense{k}"]))
        if k < 2:
            nodes.append(helper.make_node("Relu", [last], [last := f"relu{k}"]))
    nodes.append(helper.make_node("Multinomial", [last], ["actions"]))
    ends = [("obs", onnx.TensorProto.FLOAT, [None, 25]), ("actions", onnx.TensorProto.INT32, [None, 1])]
    ends = [[helper.make_tensor_value_info(*end)] for end in ends]
    graph = helper.make_graph(nodes, "peer", *ends, arrays)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8), f"{folder}/peer.onnx"
    )


def keras_model():
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    hidden = [keras.layers.Dense(size, "relu") for size in SIZES[1:-1]]
    return keras.Sequential([keras.Input((25,)), *hidden, keras.layers.Dense(54)])


def imitation_policy():
    import gymnasium
    from stable_baselines3.common.policies import ActorCriticPolicy

    spaces = gymnasium.spaces.Box(-np.inf, np.inf, (25,)), gymnasium.spaces.Discrete(54)
    return ActorCriticPolicy(*spaces, lambda _: 1e-3, net_arch={"pi": SIZES[1:-1], "vf": []})


def d3rlpy_learner():
    import d3rlpy

    encoder = d3rlpy.models.VectorEncoderFactory(SIZES[1:-1])
    return d3rlpy.algos.DiscreteBCConfig(batch_size=BATCH, encoder_factory=encoder).create()


def actor(name, folder):
    if name == "floor":
        return lambda obs: np.zeros(len(obs), int)
    if name == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(f"{folder}/peer.onnx", options)
        return lambda obs: session.run(None, {"obs": obs})[0].ravel()
    if name == "keras":
        model = keras_model()
        return lambda obs: sample(model.predict_on_batch(obs))
    if name == "imitation":
        policy = imitation_policy()
        return lambda obs: policy.predict(obs)[0]
    learner = d3rlpy_learner()
    learner.create_impl((25,), 54)
    return learner.predict


def serve(name, folder):
    source, sink = sys.stdin.buffer, os.dup(1)
    os.dup2(2, 1)

    def send(message):
        body = msgpack.packb(message)
        os.write(sink, len(body).to_bytes(4, "little") + body)

    act = actor(name, folder)
    send({"type": "ready"})
    while prefix := source.read(4):
        request = msgpack.unpackb(source.read(int.from_bytes(prefix, "little")))
        send({"type": "actions", "actions": act(np.frombuffer(request["obs"], "<f4").reshape(-1, 25)).tolist()})


def train(name, file):
    """6,000 steps of 256 frames."""
    lap = np.load(file)
    obs, actions = lap["obs"], lap["actions"]
    if name == "keras":
        import keras

        model, rows = keras_model(), rng.integers(len(obs), size=STEPS * BATCH)
        model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        model.fit(obs[rows], actions[rows], batch_size=BATCH, verbose=0)
    elif name == "imitation":
        from imitation.algorithms.bc import BC
        from imitation.data.types import Transitions

        policy, frames = imitation_policy(), Transitions(obs, actions, np.array([{}] * len(obs)), obs, actions < 0)
        spaces = {"observation_space": policy.observation_space, "action_space": policy.action_space}
        learner = BC(**spaces, policy=policy, demonstrations=frames, batch_size=BATCH, rng=rng)
        learner.train(n_batches=STEPS, progress_bar=False)
    else:
        import d3rlpy

        last = np.arange(len(obs)) == len(obs) - 1
        frames = d3rlpy.dataset.MDPDataset(obs, actions, np.zeros(len(obs)), last, action_size=54)
        quiet = {"show_progress": False, "logger_adapter": d3rlpy.logging.NoopAdapterFactory()}
        d3rlpy_learner().fit(frames, STEPS, STEPS, **quiet)


if __name__ == "__main__":
    {"serve": serve, "train": train}[sys.argv[1]](*sys.argv[2:])
