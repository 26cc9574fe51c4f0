// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// @notice The place of a leaf in a tree of `size` leaves, and its siblings from the leaf upward.
struct Inclusion {
    uint64 index;
    uint64 size;
    bytes32[] path;
}

/// @title The registry of Peaklog's anchors
/// @notice Holds the head of each append-only log, and the block time at which each earlier head
/// was accepted. It has no admin, proxy or fee, and nobody can change or delete an anchor.
/// @dev Anyone can create a log and put anything in it. Fix the registry's address and the log id
/// beforehand; never take them from the party who brings the proof.
interface IAnchorRegistry {
    /// @notice A log was created. `WriterSet` and `OwnershipTransferred` follow with its first roles.
    event LogCreated(bytes32 indexed logId, bytes32 indexed origin, address indexed creator, uint64 generation);
    /// @notice The log grew to `size` entries with this `root`.
    event Anchored(bytes32 indexed logId, uint64 size, bytes32 root);
    /// @notice From now on only `writer` can anchor.
    event WriterSet(bytes32 indexed logId, address indexed writer);
    /// @notice `pendingOwner` may now accept the log; zero withdraws the offer.
    event OwnershipOffered(bytes32 indexed logId, address indexed pendingOwner);
    /// @notice The log has a new owner.
    event OwnershipTransferred(bytes32 indexed logId, address indexed previousOwner, address indexed owner);
    /// @notice The log is closed for good.
    event Retired(bytes32 indexed logId, bytes32 indexed successor);

    /// @notice No log has this id.
    error UnknownLog(bytes32 logId);
    /// @notice The sender already created this generation of this origin.
    error LogExists(bytes32 logId);
    /// @notice The log is retired, and nothing about it can change.
    error LogRetired(bytes32 logId);
    /// @notice A log without an owner could never replace a stolen writer key.
    error ZeroOwner();
    /// @notice A log cannot succeed itself.
    error OwnSuccessor(bytes32 logId);
    /// @notice Only the log's owner may do this.
    error NotOwner(address sender, address owner);
    /// @notice Only the account that was offered the log may accept it.
    error NotPendingOwner(address sender, address pendingOwner);
    /// @notice Only the log's writer may anchor.
    error NotWriter(address sender, address writer);
    /// @notice An anchor must be larger than the head.
    error NotLarger(uint64 size, uint64 headSize);
    /// @notice The proof does not show that the new tree extends the head.
    error Inconsistent(uint64 headSize, bytes32 headRoot);
    /// @notice The log has no anchor with this size and root. From `stampTime` and `eventTime`, `root`
    /// is where the proof led: either the proof is wrong or its anchor is not on this chain yet.
    error NotAnchored(bytes32 logId, uint64 size, bytes32 root);
    /// @notice The index is not below the size, or the path has the wrong length for them.
    error MalformedPath(uint64 index, uint64 size, uint256 pathLength);
    /// @notice Stamps are of kinds 1 to 4.
    error NotAStamp(uint8 kind);

    /// @notice Creates a log whose head is its genesis entry alone. That head is no anchor and has no
    /// time, but every anchor must extend it.
    /// @param origin The hash of the log's genesis envelope. The registry does not check that the
    /// sender holds its keys.
    /// @param generation Tells apart the logs that one creator makes for one origin.
    /// @param owner Appoints the writer, and can hand over or retire the log. Not zero.
    /// @param writer Posts the anchors.
    /// @return logId `keccak256(abi.encode(block.chainid, registry, msg.sender, origin, generation))`
    function createLog(bytes32 origin, uint64 generation, address owner, address writer)
        external
        returns (bytes32 logId);

    /// @notice Makes a larger tree the head, and records the block's time for it. Writer only.
    /// @dev A root does not commit to its size, so a wrong `size` can be accepted, and then no honest
    /// tree extends the head. Check both against the log before signing.
    /// @param consistency The proof from the current head (RFC 9162, 2.1.4).
    function anchor(bytes32 logId, uint64 size, bytes32 root, bytes32[] calldata consistency) external;

    /// @notice Replaces the writer; zero pauses anchoring. Owner only.
    function setWriter(bytes32 logId, address writer) external;

    /// @notice Offers the log to `newOwner`, in place of any earlier offer; zero withdraws it. Owner only.
    function transferOwnership(bytes32 logId, address newOwner) external;

    /// @notice Takes a log that was offered to the sender. The writer stays as it is.
    function acceptOwnership(bytes32 logId) external;

    /// @notice Freezes the log's head and roles for good. Its anchors go on proving times. Owner only.
    /// @param successor The id of the log that goes on, or zero. It is the owner's word and is not
    /// checked: it may be in another registry, or not created yet.
    function retire(bytes32 logId, bytes32 successor) external;

    /// @notice The latest anchor, or size 1 and the genesis leaf before the first.
    function head(bytes32 logId) external view returns (uint64 size, bytes32 root);

    /// @notice Who controls the log, and whether it is retired.
    function roles(bytes32 logId)
        external
        view
        returns (address owner, address pendingOwner, address writer, bool retired, bytes32 successor);

    /// @notice The block time of an anchor. Reverts if there is none, and never returns 0.
    /// @return time Unix seconds.
    /// @return previousSize The size of the head that this anchor extended.
    function anchoredAt(bytes32 logId, uint64 size, bytes32 root)
        external
        view
        returns (uint64 time, uint64 previousSize);

    /// @notice A block time by which `digest` was known and was under this log's root. Reverts unless
    /// that is proven, and never returns 0.
    /// @dev It is an upper bound only: the caller picks the anchor, and a later one gives a later time.
    /// It does not prove that the keeper held the file, or even knew the digest, since a keeper can
    /// graft another log's subtree onto their own. So it shows existence, never authorship.
    /// @param kind Which hash `digest` is, 1 to 4 (see `Entries`). Agree on it along with the digest.
    /// @param entry The stamp's place in an anchored tree.
    /// @return time Unix seconds. A block's producer has some freedom to backdate it.
    function stampTime(bytes32 logId, uint8 kind, bytes32 digest, bytes32 salt, Inclusion calldata entry)
        external
        view
        returns (uint64 time);

    /// @notice A block time by which `eventLeaf` was known and was under a capsule entry of this log.
    /// Reverts unless that is proven, and never returns 0.
    /// @dev The limits of `stampTime` hold here too. The keeper can put any 32 bytes in a run's tree, so
    /// the caller must have computed or agreed the leaf. The capsule's envelope is never seen: its
    /// signatures, its state and the order of its events are not checked.
    /// @param inRun The event's place among those that the capsule covers: its `seq` and their count.
    /// @param capsuleHash The hash of the capsule's envelope.
    /// @param entry The capsule's place in an anchored tree.
    /// @return time Unix seconds.
    function eventTime(
        bytes32 logId,
        bytes32 eventLeaf,
        Inclusion calldata inRun,
        bytes32 capsuleHash,
        Inclusion calldata entry
    ) external view returns (uint64 time);
}
